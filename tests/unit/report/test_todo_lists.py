from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.todo_lists import list_path, write_lists
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.synthetic import changed, fleet, write_run

NAMES = st.text("ab1*?[]:,!&~@.^$\\ é#-", min_size=1, max_size=5) | st.sampled_from(["all", "web", "ungrouped"])


def selected(names, limit):
    """As Ansible itself reads the limit, with every host in the group web."""
    inventory = InventoryManager(DataLoader(), parse=False)
    inventory.add_group("web")
    for name in names:
        inventory.add_host(name, "web")
    inventory.reconcile_inventory()
    inventory.subset(limit)
    return sorted(host.name for host in inventory.get_hosts("web,ungrouped" if "web" not in names else "~.*"))


@given(st.lists(NAMES, min_size=2, max_size=6, unique=True))
@example(["a*", "ab"])
@example(["web", "a"])
@example(["all", "a"])
@example(["a[1]", "a1", "a"])
@example(["a[0]", "a"])
@example(["a:b", "a", "b"])
@example(["a,b", "a", "b"])
@example(["fe80::1", "fe80"])
@example(["!a", "a", "b"])
@example(["@a", "a"])
@example(["a.b", "a.b1"])
def test_a_line_selects_its_host_alone(tmp_path_factory, names):
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    write_lists(folder, {"tune": names[:1]})
    assert selected(names, f"@{list_path(folder, 'tune')}") == names[:1]


def test_a_list_that_a_resume_empties_is_deleted(tmp_path):
    hosts = fleet(3)
    folder = RunFolder(write_run(tmp_path, [*changed(hosts[:1], status="unreachable"), *hosts[1:]]))
    write_outputs(folder)
    assert [(path.name, path.read_text()) for path in folder.path.glob("todo/*")] == [("unreachable.txt", "host0000\n")]
    write_run(tmp_path, hosts)
    write_outputs(folder)
    assert not (folder.path / "todo").exists()
