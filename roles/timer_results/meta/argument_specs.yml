---
argument_specs:
  main:
    short_description: Keep run folders, and report, publish and judge them
    description:
      - The main entry point writes the report of a run again. It works on the controller, and contacts no host.
      - Every playbook that writes or reads run folders takes these variables.
    author: The fleetclock maintainers
    examples: |
      - name: Write a run's report again
        hosts: localhost
        gather_facts: false
        tasks:
          - name: Report
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_results
            vars:
              timer_results_run_id: 2026-03-01T10-00-00Z
    options:
      timer_results_dir:
        description: The folder that holds the runs. A relative path starts where Ansible was started.
        type: str
        default: results
      timer_results_run_id:
        description: The run's name. If empty, a new run is named after the time in UTC, and readers take the newest.
        type: str
        default: ""
      timer_results_labels:
        description: Free tags for the run, at most 64.
        type: dict
        default: {}
      timer_results_resume:
        description: Finish the run named by O(timer_results_run_id), visiting only its missing and failed hosts.
        type: bool
        default: false
      timer_results_slice:
        description: This job is one of several that add their hosts to the run named by O(timer_results_run_id).
        type: bool
        default: false
      timer_results_s3_url:
        description: A bucket that keeps the runs, as C(s3://bucket/prefix). Credentials come from the C(AWS_) environment.
        type: str
        default: ""
      timer_results_s3_endpoint:
        description: The bucket's server, where it is not AWS.
        type: str
        default: ""
      timer_results_s3_runs:
        description: How many of the bucket's newest runs C(regressions), C(publish) and C(sync) fetch.
        type: int
        default: 60
      timer_results_max_unreachable_percent:
        description: The share of hosts that may be unreachable without failing the run.
        type: float
        default: 0
      timer_results_fail_on:
        description: Fail each host that has a finding of this severity or worse.
        type: str
        default: never
        choices: [never, info, warning, critical]
      timer_results_instance_type:
        description: A host's instance type. If empty, its variable C(instance_type), or else what DMI says.
        type: str
        default: ""
      timer_results_instance_id:
        description: A host's instance id. If empty, its variable C(instance_id), or else what DMI or Xen says.
        type: str
        default: ""
      timer_results_image:
        description: A host's image. If empty, its variable C(image_id), or else what its C(/etc/os-release) says.
        type: str
        default: ""
      timer_results_host_labels:
        description: A host's own labels, such as its team. The report has a table for each, and there may be eight.
        type: dict
        default: {}
      timer_results_baseline_run:
        description: A run that C(regressions) holds each group against, in place of the group's own past.
        type: str
        default: ""
      timer_results_baseline_image:
        description: An image that C(regressions) holds each group against, in place of the group's own past.
        type: str
        default: ""
      timer_results_acknowledgements:
        description: A YAML file on the controller that lists the regressions and findings that have been accepted.
        type: str
        default: ""
      timer_results_strict:
        description: Whether C(regressions) fails on an inconclusive verdict too, as an image gate should.
        type: bool
        default: false
      timer_results_min_slowdown_percent:
        description: The smallest slowdown that C(regressions) reports.
        type: float
        default: 10
      timer_results_bad_runs:
        description: How many slow runs in a row fail C(regressions). Fewer are only noted. A lost source fails at once.
        type: int
        default: 1
      timer_results_groups_only:
        description: Whether only groups fail C(regressions). Single hosts are then only noted.
        type: bool
        default: false
      timer_results_influxdb_url:
        description: The InfluxDB to publish to and to read history from, as the controller reaches it. If empty, nothing is published.
        type: str
        default: ""
        no_log: true
      timer_results_must_publish:
        description: >-
          Whether a failure to publish a run that has just been written or judged ends the play. If not, it is a
          warning. The collection's own playbooks set this to true.
        type: bool
        default: false
      timer_results_influxdb_bucket:
        description: The bucket on InfluxDB 2.x, and the database on 1.x and 3.x.
        type: str
        default: fleetclock
      timer_results_influxdb_org:
        description: The organization, on InfluxDB 2.x.
        type: str
        default: ""
      timer_results_influxdb_token:
        description: An API token that may write to the bucket, in place of a user name and password.
        type: str
        default: ""
        no_log: true
      timer_results_influxdb_username:
        description: A user who may write to the database.
        type: str
        default: ""
      timer_results_influxdb_password:
        description: That user's password.
        type: str
        default: ""
        no_log: true
      timer_results_influxdb_ca_cert:
        description: A PEM file on the controller with the authorities to trust, in place of the system's.
        type: str
        default: ""
      timer_results_influxdb_validate_certs:
        description: Whether to verify InfluxDB's certificate.
        type: bool
        default: true
      timer_results_influxdb_seconds:
        description: >-
          How long publishing may take in all, and each query for history. With 0 it is 330, and for publishing a
          quarter more for each host file.
        type: float
        default: 0
  # These declare no options. The settings task checks them, and Ansible's own check would refuse a blank value.
  publish:
    short_description: Publish runs to InfluxDB
    description:
      - >-
        Publishes the run that the play has just written, or the one named by C(timer_results_run_id), or else all in
        C(timer_results_dir). Publishing a run again adds nothing. It contacts no host.
      - It takes the variables of C(main), and needs C(timer_results_influxdb_url).
    examples: |
      - name: Publish every run
        hosts: localhost
        gather_facts: false
        tasks:
          - name: Publish
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_results
              tasks_from: publish
            vars:
              timer_results_influxdb_url: https://influxdb.example.com:8086
              timer_results_influxdb_token: "{{ vault_influxdb_writer }}"
  regressions:
    short_description: Check a run for regressions, and fail if it has any
    description:
      - >-
        Judges the runs that earlier plays have just measured, or the one named by C(timer_results_run_id), or else the
        newest.
        It writes C(regressions.json) and a JUnit file into the run folder before it fails. It contacts no host.
      - >-
        It takes the variables of C(main), such as C(timer_results_baseline_run), C(timer_results_baseline_image),
        C(timer_results_acknowledgements) and C(timer_results_strict).
    examples: |
      - name: Gate a pipeline on the newest run
        hosts: localhost
        gather_facts: false
        tasks:
          - name: Check for regressions
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_results
              tasks_from: regressions
            vars:
              timer_results_strict: true
  sync:
    short_description: Copy run folders to and from a bucket
    description:
      - Sends the runs that the bucket lacks, and fetches its newest C(timer_results_s3_runs). It contacts no host.
      - It takes the variables of C(main), and needs C(timer_results_s3_url).
    examples: |
      - name: Share runs with other controllers
        hosts: localhost
        gather_facts: false
        tasks:
          - name: Sync
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_results
              tasks_from: sync
            vars:
              timer_results_s3_url: s3://example-bucket/fleetclock
