import subprocess
import sys

from tests.support.c_programs import compile_c
from tests.support.playbooks import ROOT

SLOW_CLOCK = """#include <time.h>
int timespec_get(struct timespec *now, int base)
{
    struct timespec began;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, now);
    while ((now->tv_sec - began.tv_sec) * 1000000000 + now->tv_nsec - began.tv_nsec < 50000);
    return base == TIME_UTC;
}
"""


def cost(**environment):
    code = "from plugins.module_utils.switching.cost import reading_cost_ns; print(reading_cost_ns())"
    return float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment))


def test_it_gives_the_cost_of_one_reading(tmp_path):
    (tmp_path / "slow.c").write_text(SLOW_CLOCK)
    slow = compile_c(["gcc"], [tmp_path / "slow.c"], tmp_path / "slow.so", "-shared", "-fPIC")

    assert 1 < cost() < 50_000 <= cost(LD_PRELOAD=slow) < 100_000
