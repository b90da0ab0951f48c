---
galaxy_info:
  author: The fleetclock maintainers
  description: Qualify an image on instances that are launched for the purpose
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
