---
- name: Drain, and prepare the boot
  fleetclock.timers.clocksource_change:
    stage: prepare_boot
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
  become: true

- name: Reboot the host
  ansible.builtin.reboot:
    msg: Reboot by fleetclock
    reboot_timeout: "{{ clocksource_reboot_timeout_seconds }}"
  become: true
  # The next stage notices a lost host.
  ignore_unreachable: true

- name: Verify the boot
  fleetclock.timers.clocksource_change:
    stage: verify_boot
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
    earlier: "{{ clocksource_switched }}"
  become: true
