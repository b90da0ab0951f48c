---
# Put your hosts here, or pass --inventory.
all:
  hosts: {}
