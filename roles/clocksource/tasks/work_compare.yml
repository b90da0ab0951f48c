---
- name: Measure the source in use
  ansible.builtin.import_tasks: measure.yml

- name: Measure the other sources
  ansible.builtin.include_tasks: borrow.yml
  loop: "{{ clocksource_outlook.sources }}"
  loop_control:
    loop_var: clocksource_borrowed_name
