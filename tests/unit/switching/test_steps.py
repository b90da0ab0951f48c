import os
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import commands, preflight, steps, undo_record
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.commands import Command
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.deadman import DeadMan
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.dispatch import take_step
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.revert import revert

from tests.support.fake_hosts import CMDLINE, SYSFS

NO_COMMAND = Command("", timeout=1)
TPM = ("etc/crypttab", "root UUID=1 none tpm2-device=auto\n")
DEMOTION = "4,2,99,-;tsc: Marking TSC unstable due to clocksource watchdog\n"


@pytest.fixture(autouse=True)
def without_timer(monkeypatch):
    monkeypatch.setattr(DeadMan, "_start_timer", lambda self, token: None)


def look(system, name="hpet", persist="cmdline", reboot=False, force=False):
    return preflight.for_tune(system(), name=name, persist=persist, reboot=reboot, force=force)


def look_back(system, reboot=True, force=False):
    return preflight.for_revert(system(), reboot=reboot, force=force)


def switch(system, name, delay=60):
    switched = steps.switch(
        system(), name=name, force=False, command=NO_COMMAND, token="t", delay=delay, login_uid=None
    )
    return "t" if switched["changed"] else None


def tune(system, name, persist="cmdline", force=False):
    before = look(system, name, persist, force=force)["before"]
    steps.confirm(system(), name=name, token=switch(system, name), before=before, persist=persist, force=force)


def give_back(system, name, found=None, meanwhile=lambda: None):
    outlook = look(system, name, "none")
    token = switch(system, name)
    meanwhile()
    known = {"before": outlook["before"], "offered": outlook["offered"]}
    steps.give_back(system(), name=name, token=token, found=found or name, command=NO_COMMAND, **known)


@pytest.mark.parametrize("name", ["", "ts", "TSC", "tsc quiet", "tsc\n", "$(reboot)", "xen"])
def test_a_bad_name_is_refused_with_what_is_offered_even_when_forced(system, name):
    with pytest.raises(FleetclockError, match="offers: tsc, kvm-clock, hpet, acpi_pm"):
        look(system, name, force=True)


@pytest.mark.parametrize("offered", ["hpet acpi_pm", "hpet acpi_pm tsc"])
def test_a_demoted_source_is_refused_with_the_log_line_even_when_forced(host, system, offered):
    host.offer(offered)
    host.boot(CMDLINE)
    host.write("dev/kmsg", DEMOTION)
    with pytest.raises(FleetclockError, match=r"due to clocksource watchdog.*Only a reboot"):
        look(system, "tsc", force=True)


def test_force_turns_a_judgement_into_a_warning(host, system):
    host.offer("tsc jiffies")
    with pytest.raises(FleetclockError, match="set clocksource_force"):
        look(system, "jiffies")
    assert "timer ticks" in look(system, "jiffies", force=True)["notes"][0]


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("run/systemd/container", "docker\n", "This is a container"),
        (f"{SYSFS}/current_clocksource", None, "Containers and sandboxes hide it"),
        ("etc/default/grub", 'GRUB_CMDLINE_LINUX="open\n', "/etc/default/grub"),
        (*TPM, "TPM"),
        (undo_record.PATH, "{", "If you remove it"),
    ],
)
def test_an_unfit_host_is_refused(host, system, path, text, message):
    (host.root / path).unlink() if text is None else host.write(path, text)
    with pytest.raises(FleetclockError, match=message):
        look(system)


def test_a_reboot_without_a_one_shot_needs_force(host, system):
    assert look(system, reboot=True)["boot"] == "trial"
    host.write("proc/self/mountinfo", "1 0 0:30 / / rw - btrfs /dev/vda1 rw\n")
    with pytest.raises(FleetclockError, match="one boot only: /boot/grub/grubenv is on btrfs"):
        look(system, reboot=True)
    assert look(system, reboot=True, force=True)["boot"] == "plain"
    with pytest.raises(FleetclockError, match="A reboot would undo"):
        look(system, persist="none", reboot=True, force=True)


@pytest.mark.parametrize(
    ("asked", "sources"),
    [([], ["xen"]), (["all"], ["xen", "hpet", "acpi_pm"]), (["hpet", "tsc", "xen", "hpet"], ["xen", "hpet"])],
)
def test_which_sources_are_compared(host, system, asked, sources):
    host.offer("tsc hpet xen acpi_pm jiffies")
    assert preflight.for_compare(system(), compare=asked, force=False)["sources"] == sources


@pytest.mark.parametrize("reboot", [False, True])
@pytest.mark.parametrize("original", ["tsc", "kvm-clock"])
def test_revert_goes_back_to_before_the_first_tune(host, system, original, reboot):
    host.source = original
    found = host.files()
    tune(system, "hpet")
    if reboot:
        host.boot()
    tune(system, "acpi_pm")
    assert revert(system())["changed"]
    assert (host.source, host.files()) == (original, found)
    assert not look_back(system)["changed"]


def test_revert_after_a_reboot_leaves_the_choice_to_the_new_kernel(host, system):
    tune(system, "hpet")
    host.offer("kvm-clock tsc hpet")
    host.boot()
    revert(system())
    assert host.source == "kvm-clock"


def test_a_change_that_a_reboot_has_undone_is_forgotten(host, system):
    host.source = "acpi_pm"
    tune(system, "hpet", persist="none")
    host.boot()
    assert not revert(system())["changed"]
    assert host.source == "tsc"


def test_revert_leaves_a_source_that_someone_else_chose(host, system):
    host.source = "hpet"
    revert(system())
    assert host.source == "hpet"


def test_an_edit_that_fails_at_the_confirm_rolls_back(host, system):
    before = look(system)["before"]
    token = switch(system, "hpet")
    host.write("etc/default/grub", 'GRUB_CMDLINE_LINUX="open\n')
    found = host.files()
    with pytest.raises(FleetclockError, match="/etc/default/grub"):
        steps.confirm(system(), name="hpet", token=token, before=before, persist="cmdline", force=False)
    assert (host.source, host.files()) == ("tsc", found)


def test_a_source_that_the_kernel_drops_in_the_soak_is_rolled_back(host, system):
    host.source = "kvm-clock"
    token = switch(system, "tsc")
    host.source = "hpet"
    host.write("dev/kmsg", DEMOTION)
    with pytest.raises(FleetclockError, match=r"runs hpet, not tsc.*watchdog.*Rolled back to kvm-clock"):
        steps.soak(system(), name="tsc", token=token, seconds=0, ntp_offset=None, command=NO_COMMAND)


def test_a_slow_health_command_does_not_run_the_timer_out(host, system):
    token = switch(system, "hpet", delay=0.5)
    steps.soak(system(), name="hpet", token=token, seconds=0, ntp_offset=None, command=Command("sleep 0.7", 30))
    assert host.source == "hpet"


def test_a_tsc_lost_while_measuring_is_reported_even_though_it_was_not_in_use(host, system):
    host.source = "kvm-clock"
    with pytest.raises(FleetclockError, match="the kernel withdrew tsc"):
        give_back(system, "hpet", meanwhile=lambda: host.offer("kvm-clock hpet acpi_pm"))
    assert host.source == "kvm-clock"


def test_a_tsc_that_cannot_be_given_back_is_reported_in_the_kernels_words(host, system):
    def demote():
        host.offer("hpet acpi_pm")
        host.write("dev/kmsg", DEMOTION)

    with pytest.raises(FleetclockError, match=r"COULD NOT RESTORE tsc.*The kernel logged.*watchdog"):
        give_back(system, "hpet", meanwhile=demote)


@pytest.mark.parametrize(("found", "message"), [("tsc", "Too late"), ("acpi_pm", "Something else changed")])
def test_a_measurement_counts_only_if_its_source_ran_to_the_end(host, system, found, message):
    with pytest.raises(FleetclockError, match=message):
        give_back(system, "hpet", found)
    assert host.source == "tsc"


def test_a_boot_must_show_the_source_and_not_only_the_argument(host, system):
    steps.prepare_boot(system(), name="tsc", boot="trial", force=False, command=NO_COMMAND)
    host.offer("hpet acpi_pm")
    host.boot()
    with pytest.raises(FleetclockError, match="runs hpet, not tsc"):
        steps.check_boot(system(), name="tsc", boot="trial", boot_id="earlier", persist="cmdline")
    host.boot()
    with pytest.raises(FleetclockError, match="came up from its usual entry"):
        steps.check_boot(system(), name="tsc", boot="trial", boot_id="earlier", persist="cmdline")


def test_a_host_that_did_not_reboot_fails_the_boot_check(host, system):
    host.add_systemd()
    tune(system, "hpet", "unit")
    boot_id = system().boot_id
    with pytest.raises(FleetclockError, match="did not reboot"):
        steps.check_boot(system(), name="hpet", boot="plain", boot_id=boot_id, persist="unit")
    with pytest.raises(FleetclockError, match="did not reboot"):
        steps.check_reboot(system(), boot_id=boot_id, command=NO_COMMAND)


def test_a_revert_reboots_only_for_what_a_boot_would_show(host, system):
    tune(system, "hpet")
    assert look_back(system)["boot"] == "plain"
    revert(system())
    steps.prepare_boot(system(), name="hpet", boot="trial", force=False, command=NO_COMMAND)
    host.boot()
    spent_trial = look_back(system)
    assert (spent_trial["changed"], spent_trial["boot"]) == (True, None)


def test_a_revert_that_would_reboot_into_a_tpm_lock_is_refused(host, system):
    tune(system, "hpet")
    host.write(*TPM)
    with pytest.raises(FleetclockError, match="unlocks through the TPM"):
        look_back(system)
    assert look_back(system, reboot=False)["changed"]
    assert look_back(system, force=True)["boot"] == "plain"


@pytest.mark.parametrize("earlier", [["unit"], ["cmdline", "unit"]])
def test_abandoning_beside_a_tpm_gives_back_the_very_command_line(host, system, earlier):
    host.add_systemd()
    host.write(*TPM)
    for method in earlier:
        tune(system, "hpet", method, force=True)
    menu, before = host.read("boot/grub/grub.cfg"), look(system, "acpi_pm", force=True)["before"]
    tune(system, "acpi_pm", force=True)
    steps.abandon(system(), before=before, force=True)
    assert (host.read("boot/grub/grub.cfg"), system().next_boot_source()) == (menu, "hpet")


def test_the_folder_of_the_records_is_open_to_audit_under_any_umask(host, system):
    umask = os.umask(0o077)
    try:
        tune(system, "hpet", "none")
    finally:
        os.umask(umask)
    assert (host.root / "var/lib/fleetclock").stat().st_mode & 0o777 == 0o755


def test_abandoning_a_second_tune_keeps_the_first(host, system):
    found = host.files()
    tune(system, "hpet")
    menu, before = host.read("boot/grub/grub.cfg"), look(system, "acpi_pm")["before"]
    tune(system, "acpi_pm")
    host.boot()
    steps.abandon(system(), before=before, force=False)
    assert (host.source, host.read("boot/grub/grub.cfg")) == ("hpet", menu)
    revert(system())
    assert (host.source, host.files()) == ("tsc", found)


def test_a_command_is_retried_until_it_passes(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "RETRY_PAUSE_SECONDS", 0)
    text = f"echo try >> {tmp_path}/tries; echo not yet; [ $(wc -l < {tmp_path}/tries) -ge 4 ]"
    with pytest.raises(FleetclockError, match=r"It failed 2 times: exit status 1 \(not yet\)"):
        Command(text, timeout=30, attempts=2).require("It")
    Command(text, timeout=30, attempts=9).require("It")
    assert (tmp_path / "tries").read_text().count("try") == 4


def test_a_hung_command_is_ended_with_its_children(tmp_path):
    with pytest.raises(FleetclockError, match=r"no answer in 0\.1 s"):
        Command(f"(sleep 1; touch {tmp_path}/alive) & wait", timeout=0.1).require("It")
    time.sleep(1.2)
    assert not (tmp_path / "alive").exists()


def test_a_revert_removes_the_record_of_a_change_that_a_reboot_has_undone(host, system):
    found = host.files()
    tune(system, "hpet", persist="none")
    host.boot()
    take_step(system(), "preflight_revert", {}, check_mode=True)
    assert host.files() != found
    assert not take_step(system(), "preflight_revert", {})["changed"]
    assert host.files() == found


def test_compare_leaves_out_every_source_that_tune_warns_of_as_slow(host, system):
    host.offer("tsc hyperv_clocksource_tsc_page hyperv_clocksource_msr")
    outlook = preflight.for_compare(system(), compare=[], force=False)
    assert outlook["sources"] == ["hyperv_clocksource_tsc_page"]
    assert "It is slow" in outlook["left_out"]["hyperv_clocksource_msr"]
