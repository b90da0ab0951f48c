"""Opens a run, chooses its sample, and closes it, each once for all hosts of a batch."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..plugin_utils.collection import require_library
from ..plugin_utils.live_run import measuring
from ..plugin_utils.live_run.closing import close_run
from ..plugin_utils.live_run.opening import open_run
from ..plugin_utils.live_run.settings import Purpose, names_of_whole_run
from ..plugin_utils.live_run.state import current_run
from ..plugin_utils.runtime.action import ControllerAction, TaskResult


class Arguments(NamedTuple):
    stage: Literal["open", "sample", "close"]
    kind: str = "benchmark"
    changes_hosts: bool = False
    measures: bool = False
    judges: bool = False
    id_suffix: str = ""
    is_last: bool = True


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.stage == "sample":
            measuring.choose_sample(current_run(), self)
            return {}
        if arguments.stage == "close":
            return {"failures": close_run(current_run(), self, is_last=arguments.is_last)}
        # Every later task needs it, so its lack must not be found halfway.
        require_library("msgspec")
        purpose = Purpose(arguments.changes_hosts, arguments.measures, arguments.judges)
        hosts = self.check_settings(changes_hosts=purpose.changes_hosts, whole_run=names_of_whole_run(purpose))
        self.require_hosts_in_step()
        is_sampling = purpose.measures and measuring.build(self)
        open_run(arguments.kind, purpose, self, arguments.id_suffix)
        return {"hosts": hosts, "sampling": is_sampling}
