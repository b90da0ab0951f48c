---
galaxy_info:
  author: The fleetclock maintainers
  description: Switch the kernel's clocksource safely, keep the choice across boots, and compare sources
  license: MIT
  min_ansible_version: "2.17"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
