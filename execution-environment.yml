---
# make dist && ansible-builder build --tag fleetclock
# Needs ansible-builder 3.1 or newer. 3.0 drops the markers in requirements.txt, and so asks for two numpys at once.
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
  # The Python libraries come from the collection's own requirements.txt.
  galaxy:
    collections:
      - name: /build/fleetclock/fleetclock-timers-0.1.0.tar.gz
        type: file
  system:
    - openssh-clients
    - java-21-openjdk-devel
    - maven
additional_build_files:
  - src: build/fleetclock-timers-0.1.0.tar.gz
    dest: fleetclock
