---
- name: Start turn {{ clocksource_turn.title }}
  ansible.builtin.include_tasks: work.yml
  when:
    - inventory_hostname in clocksource_turn.hosts
    - clocksource_turn.after | map('extract', hostvars, ['clocksource_outcome', 'status']) | difference(['ok']) == []
