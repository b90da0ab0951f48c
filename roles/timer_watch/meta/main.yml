---
galaxy_info:
  author: The fleetclock maintainers
  description: Install a check that watches the clock each minute
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
