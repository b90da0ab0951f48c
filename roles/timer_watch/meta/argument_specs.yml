---
argument_specs:
  main:
    short_description: Install a check that watches the clock each minute
    description:
      - The check writes its figures for node_exporter and Telegraf. A systemd timer runs it, or else cron.
    author: The fleetclock maintainers
    examples: |
      - name: Watch the clocks of the databases
        hosts: databases
        gather_facts: false
        tasks:
          - name: Watch
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_watch
            vars:
              timer_watch_textfile_dir: /var/lib/node_exporter
    options:
      timer_watch_state:
        description: >-
          V(absent) removes the check and all that it wrote. C(bake) puts the check into an image only if this is set.
        type: str
        default: present
        choices: [present, absent]
      timer_watch_textfile_dir:
        description: >-
          Where the check writes C(fleetclock.prom) and C(fleetclock.influx). It is made if it is missing. The default
          is the folder that Debian's node_exporter reads.
        type: str
        default: /var/lib/prometheus/node-exporter
