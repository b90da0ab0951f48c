---
# Without this file, ansible-builder would install requirements.txt, whose exact pins clash with other collections'.
version: 1
dependencies:
  python: meta/ee-requirements.txt
