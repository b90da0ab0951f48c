---
- name: Switch for a while to {{ clocksource_borrowed_name }}
  fleetclock.timers.clocksource_change:
    stage: borrow
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
    earlier:
      name: "{{ clocksource_borrowed_name }}"
      busy_lock: "{{ timer_bench_result.lock_path | default(none) }}"
  become: true
  register: clocksource_switched

- name: Measure, and restore whatever happens
  block:
    - name: Measure
      ansible.builtin.import_tasks: measure.yml
  always:
    - name: Restore the original source
      fleetclock.timers.clocksource_change:
        stage: give_back
        settings: "{{ clocksource_settings }}"
        outlook: "{{ clocksource_outlook }}"
        earlier: "{{ clocksource_switched }}"
      become: true
