from tests.support.molecule import run_scenario


def test_benchmark_through_sshd(tmp_path):
    finished = run_scenario("default", tmp_path)
    assert finished.returncode == 0, finished.stdout
    assert "4 passed" in finished.stdout
