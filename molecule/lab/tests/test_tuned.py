def test_the_kernel_booted_with_the_choice(host):
    assert host.file("/proc/cmdline").content_string.split()[-1] == "clocksource=hpet"


def test_the_kernel_runs_the_choice(host):
    assert host.check_output("cat /sys/devices/system/clocksource/clocksource0/current_clocksource") == "hpet"


def test_the_recovery_entry_is_a_way_out(host):
    lines = [line for line in host.file("/boot/grub/grub.cfg").content_string.splitlines() if " single" in line]
    assert lines
    assert not any("clocksource=" in line for line in lines)
