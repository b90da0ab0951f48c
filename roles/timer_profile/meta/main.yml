---
galaxy_info:
  author: The fleetclock maintainers
  description: Measure how much of a running workload's CPU goes to reading the time
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
