from tests.support.fake_hosts import said
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.workloads import outside_interrupts, running


def test_two_profiles_of_a_process_show_as_before_and_after(workloads, tmp_path):
    for run_id, percent, before in (("first", 90, ""), ("second", 30, "first")):
        with running(["bash", "-c", 'exec -a hunter2 "$@"', "-", *workloads.c(percent, build="named")]) as program:
            variables = {"timer_profile_pid": str(program.pid), "timer_profile_hertz": 499}
            variables["timer_profile_seconds"] = program.seconds_for(1.5)
            result = run_playbook(
                "profile",
                timer_results_dir=tmp_path,
                timer_results_run_id=run_id,
                timer_profile_before=before,
                **variables,
            )
            assert result.returncode == 0, result.stdout
            assert program.counters()

    record = host_files(tmp_path / "second")["localhost"]
    profile = record["profile"]
    for run_id, share, measured in (("first", 0.9, profile["before"]), ("second", 0.3, profile)):
        own_time = outside_interrupts({"folded": (tmp_path / run_id / "stacks/localhost.folded").read_text()})
        assert share * own_time - 0.1 < measured["clock_cpu_share"] < share + 0.1
    assert "clock-heavy" in [finding["id"] for finding in record["findings"]]
    assert f"process named {profile['clock_cpu_share']:.1%}" in said(result)
    assert "in the run first, and now" in said(result)
    assert "stamp_events;[clock];" in (tmp_path / "second/stacks/localhost.folded").read_text()
    assert (tmp_path / "second/report.html").read_text().count('<div class="flame">') == 2
    # The command line stays on the host.
    assert not [path for path in tmp_path.rglob("*.*") if "hunter2" in path.read_text()]


def test_a_host_without_the_process_fails_with_the_cause_and_has_no_share(tmp_path):
    result = run_playbook("profile", timer_results_dir=tmp_path, timer_results_run_id="run", timer_profile_pid=2**22)

    record = host_files(tmp_path / "run")["localhost"]
    assert result.returncode != 0
    assert (record["host"]["status"], "profile" in record) == ("failed", False)
    assert "There is no process 4194304" in (tmp_path / "run/report.html").read_text()


def test_a_mistaken_variable_stops_the_run_before_it_starts(tmp_path):
    result = run_playbook("profile", timer_results_dir=tmp_path, timer_profile_seconds=0)

    assert result.returncode != 0
    assert "timer_profile_seconds must be from 1 to 600" in said(result)
    assert not list(tmp_path.iterdir())
