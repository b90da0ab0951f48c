---
# make dist && ansible-builder build --tag fleetclock
version: 3
images:
  base_image:
    name: fedora:42
dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.19,<2.20
  ansible_runner:
    package_pip: ansible-runner
  # The Python libraries come from the collection's meta/ee-requirements.txt.
  galaxy:
    collections:
      - name: /build/fleetclock/fleetclock-timers.tar.gz
        type: file
  system:
    - openssh-clients
    - java-21-openjdk-devel
    - maven
additional_build_files:
  - src: build/fleetclock-timers.tar.gz
    dest: fleetclock
