---
- name: Switch, soak and confirm
  fleetclock.timers.clocksource_change:
    stage: switch
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
  become: true
  register: clocksource_switched

- name: Prove the change by a boot
  when: clocksource_outlook.boot is not none
  block:
    - name: Reboot
      ansible.builtin.import_tasks: reboot.yml
  rescue:
    - name: Put the host back as it was, and fail it
      fleetclock.timers.clocksource_change:
        stage: abandon
        settings: "{{ clocksource_settings }}"
        outlook: "{{ clocksource_outlook }}"
        earlier: "{{ clocksource_failure }}"
      become: true

- name: Undrain
  fleetclock.timers.clocksource_change:
    stage: undrain
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
  become: true
  when: clocksource_outlook.boot is not none
