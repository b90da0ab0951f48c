---
timer_watch_state: present
timer_watch_textfile_dir: /var/lib/prometheus/node-exporter
