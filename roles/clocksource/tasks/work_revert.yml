---
- name: Restore the boot files and the source
  fleetclock.timers.clocksource_change:
    stage: revert
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
  become: true
  register: clocksource_switched

- name: Boot from the restored files
  when: clocksource_outlook.boot is not none
  block:
    - name: Reboot
      ansible.builtin.import_tasks: reboot.yml

    - name: Undrain
      fleetclock.timers.clocksource_change:
        stage: undrain
        settings: "{{ clocksource_settings }}"
        outlook: "{{ clocksource_outlook }}"
      become: true
