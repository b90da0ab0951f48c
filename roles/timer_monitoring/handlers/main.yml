---
- name: Restart Grafana
  ansible.builtin.service:
    name: "{{ timer_monitoring_grafana_service }}"
    state: restarted
  become: true
  when: timer_monitoring_grafana_service | length > 0
