"""What the matrix asks of several guests."""

from tests.support.audits import audit_of
from tests.support.c_programs import compile_c, zig
from tests.support.censuses import SERVICE
from tests.support.fake_hosts import wait_until
from tests.support.lab import current_source, send, testinfra_host
from tests.support.runs import host_files
from tests.support.tuning import SMOKE, boot_files, booted_with, succeed
from tests.support.watch import samples


def measured(playbook, inventory, folder, **variables):
    """The host file of a quick benchmark or compare."""
    variables = {**SMOKE, **variables}
    succeed(playbook, inventory, timer_results_dir=folder, **variables)
    (record,) = host_files(folder / variables["timer_results_run_id"]).values()
    return record


def paths(record):
    """How gettimeofday was answered on each source."""
    rows = [row for row in record["measurements"] if (row["benchmark"], row["threads"]) == ("gettimeofday", 1)]
    assert all(row["ns_per_call"]["median"] > 0 for row in rows)
    return {row["clocksource"]: row["path"] for row in rows}


def assert_vvar_timers_keep_time(record, source="tsc"):
    rows = {
        row["benchmark"]: row for row in record["measurements"] if (row["clocksource"], row["threads"]) == (source, 1)
    }
    for name in ("span_vvar", "span_vvar_cached"):
        assert name in rows, record["skipped"]
        assert rows[name]["path"] == "user"
        # A misread data page is out by seconds or years.
        assert abs(rows[name]["span"]["error_100ms_ns"]) < 1_000_000


def round_trip(guest, inventory, name, trial=False, **variables):
    """Switches, boots with the choice, and reverts."""
    host = testinfra_host(guest)
    original, files = current_source(guest), boot_files(host)
    assert original != name

    succeed("tune", inventory, clocksource_name=name, clocksource_reboot=trial, **variables)
    assert current_source(guest) == name
    assert (f"fleetclock.trial={name}" in booted_with(host)) == trial
    guest.reboot()
    assert (last_choice(guest), current_source(guest)) == (name, name)
    assert f"fleetclock.trial={name}" not in booted_with(host)

    succeed("revert", inventory)
    assert (current_source(guest), boot_files(host)) == (original, files)


def last_choice(guest):
    """The source that the running kernel's command line selects."""
    words = guest.run("cat /proc/cmdline").stdout.split()
    return next((word.partition("=")[2] for word in reversed(words) if word.startswith("clocksource=")), None)


def boot_pinned_to(guest, name):
    """As an administrator once did. It lets a test switch to the source that the kernel would pick anyway."""
    guest.run(f"""sed -i '/^GRUB_CMDLINE_LINUX=/s/"$/ clocksource={name}"/' /etc/default/grub""")
    # What update-grub would write, which takes a minute in a nested guest.
    guest.run(f"sed -i 's/ tsc=nowatchdog/& clocksource={name}/' /boot/grub/grub.cfg")
    guest.reboot()
    assert current_source(guest) == name


def watch_figures(guest):
    """The figures of a check that has succeeded, once there are any."""
    path = "/var/lib/prometheus/node-exporter/fleetclock.prom"
    wait_until(lambda: guest.run(f"test -e {path}", check=False).returncode == 0, 90, 3)
    figures = samples(guest.run(f"cat {path}").stdout)
    assert figures["watch_success"] == 1
    return figures


def assert_census_names_the_caller(guest, inventory, scratch, architecture):
    send(guest, compile_c(zig(architecture), [SERVICE], scratch / "direct"), "/root/direct")
    guest.run("setsid timeout 300 /root/direct direct 5000 100000000 </dev/null >/dev/null 2>&1 & echo $! >/run/direct")
    record = audit_of(inventory, scratch, timer_bench_census_seconds=3)
    guest.run("kill $(cat /run/direct)")
    assert "census" in record, record["skipped"]
    [row] = [row for row in record["census"] if "direct" in row["programs"]]
    assert (row["cause"], row["file"], row["clocks"][0]) == ("program", "/root/direct", "realtime")
    assert 1000 < row["calls_per_second"] < 25_000
