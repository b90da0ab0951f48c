---
namespace: fleetclock
name: timers
version: 0.2.0
readme: README.md
authors:
  - The fleetclock maintainers
description: Measure what reading the time costs across a fleet, and fix it safely
license_file: LICENSE
# Set this to where you keep fleetclock, and `make dashboards` links each alert to the runbook there.
repository: ""
tags: [linux, monitoring, system, performance]
dependencies: {}
build_ignore:
  - .ansible
  - .cache
  - .ci
  - .collections
  - .env
  - .hypothesis
  - .importlinter
  - .mypy_cache
  - .pytest_cache
  - .ruff_cache
  - .venv
  - ansible.cfg
  - build
  - lab
  - inventories/lab
  - molecule
  - packer-manifest.json
  - results
  - runner
  - tests
