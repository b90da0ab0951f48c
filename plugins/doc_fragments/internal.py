from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - This module is internal. Use the collection's roles in its place, which all run it.
"""

    CLOCKSOURCE = r"""
options: {}
notes:
  - This module is internal. Use the role C(fleetclock.timers.clocksource) in its place.
"""

    TIMER_BENCH = r"""
options: {}
notes:
  - This module is internal. Use the role C(fleetclock.timers.timer_bench) in its place.
"""

    TIMER_PROFILE = r"""
options: {}
notes:
  - This module is internal. Use the role C(fleetclock.timers.timer_profile) in its place.
"""

    RUN = r"""
options: {}
notes:
  - This module is internal. In its place, use a role that writes a run, which is C(fleetclock.timers.timer_bench),
    C(fleetclock.timers.timer_profile) or C(fleetclock.timers.clocksource).
"""

    TIMER_WATCH = r"""
options: {}
notes:
  - This module is internal. Use the role C(fleetclock.timers.timer_watch) in its place.
"""
