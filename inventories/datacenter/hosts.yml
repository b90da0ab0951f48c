---
# An example of a static fleet. Copy the folder, and put in your own hosts.
all:
  children:
    databases:
      vars:
        # Bare metal states its model through DMI; naming it here is optional.
        instance_type: r650-2x6338
        image_id: base-2026.03
      hosts:
        db1.example.com: {rack: a}
        db2.example.com: {rack: b}
    guests:
      vars:
        instance_type: kvm-8cpu
        image_id: base-2026.03
        # Guests of one hypervisor would disturb each other's figures.
        timer_bench_neighbours: "{{ hypervisor }}"
      hosts:
        app1.example.com: {rack: a, hypervisor: hv1}
        app2.example.com: {rack: a, hypervisor: hv1}
        app3.example.com: {rack: b, hypervisor: hv2}
