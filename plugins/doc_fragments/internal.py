from __future__ import annotations

_NOTE = """
options: {{}}
notes:
  - This module is internal. Use {instead} in its place; C(ansible-doc -t role) shows an example for each entry point.
"""


def _step_of(role: str) -> str:
    return _NOTE.format(instead=f"the role C(fleetclock.timers.{role})")


class ModuleDocFragment:
    DOCUMENTATION = _NOTE.format(instead="any of the collection's roles, which all run it,")
    CLOCKSOURCE = _step_of("clocksource")
    TIMER_BENCH = _step_of("timer_bench")
    TIMER_PROFILE = _step_of("timer_profile")
    # A run is opened and closed by the roles that fill it.
    RUN = _NOTE.format(
        instead="the role C(fleetclock.timers.timer_bench), C(fleetclock.timers.timer_profile) or "
        "C(fleetclock.timers.clocksource)"
    )
