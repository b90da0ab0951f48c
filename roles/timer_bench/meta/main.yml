---
galaxy_info:
  author: The fleetclock maintainers
  description: Measure what reading the time costs on each host
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
