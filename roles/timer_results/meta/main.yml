---
galaxy_info:
  author: The fleetclock maintainers
  description: Keep run folders, and report, publish and judge them
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
