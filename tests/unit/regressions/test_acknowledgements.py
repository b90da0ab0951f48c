import contextlib
import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.acknowledgements import (
    MAX_BYTES,
    parse_acknowledgements,
    read_acknowledgements,
)
from hypothesis import given
from hypothesis import strategies as st

CLEAN = "- host: db1\n  image: 2026.10\n  reason: Mitigations are on\n"


def meaning(content):
    return [(one.conditions, one.reason) for one in parse_acknowledgements(content)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", " \r\n\r\n").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.replace("host", "Host").replace("db1", "'db1'  # the primary").encode(),
        f"---\nacknowledged:\n{CLEAN}---\n".encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(content):
    assert meaning(content) == [({"host": "db1", "image": "2026.10"}, "Mitigations are on")]


@pytest.mark.parametrize("text", ["", "# none yet\n", "---\n", "[]", "acknowledged:\n"])
def test_a_file_may_be_empty(text):
    assert meaning(text.encode()) == []


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"- host: db1\n", "line 1 has no reason"),
        (b"- kind: peers\n  reason: x\n", "would match the whole fleet"),
        (b"- host: a\n  reason: x\n  hots: b\n", "line 3 has the key 'hots'"),
        (b"- host: a\n  reason: x\n  host: b\n", "line 3 repeats host"),
        (b"- host: [a, b]\n  reason: x\n", "host at line 1 needs one value"),
        (b"- host:\n  image: a\n  reason: x\n", "host at line 1 needs one value"),
        (b"- host: a\n  kind: slow\n  reason: x\n", "Use history, peers"),
        (b"- host: *.example\n  reason: x\n", "line 1 is not valid YAML"),
        (b"- host: a\n\treason: x\n", "Indent with spaces"),
        (b"host: a\nreason: x\n", "should start a list"),
        (b"- db1\n", "should be pairs"),
        ("- host: “a”\n  reason: x\n".encode(), "curly quotes"),
        ("- host: a\n  reason: café\n".encode("cp1252"), "line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8. Save the file as UTF-8"),
        (b"- id: slow-clocksource\n  host: a\n  reason: x\n", "line 1 has the key 'id'"),
        pytest.param(b"[" * 5000, "not valid YAML", id="deep"),
        pytest.param(b"#" * (MAX_BYTES + 1), "larger than the limit", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, content, complaint):
    path = tmp_path / "accepted.yml"
    path.write_bytes(content)
    with pytest.raises(FleetclockError, match=f"accepted.yml.*{complaint}"):
        read_acknowledgements(path)


@pytest.mark.parametrize(
    ("pattern", "host", "covers"),
    [("db*", "db12", True), ("db1", "db12", False), ("[::1]", "[::1]", True), ("*", None, False)],
)
def test_patterns(pattern, host, covers):
    (one,) = parse_acknowledgements(json.dumps([{"host": pattern, "reason": "x"}]).encode())
    assert one.covers({"host": host}) == covers


@given(st.text(st.characters(categories=["L", "N", "Ps", "Pe", "Po", "Sm"]), min_size=1))
def test_any_name_covers_itself(name):
    (one,) = parse_acknowledgements(json.dumps([{"host": name, "reason": "x"}], ensure_ascii=False).encode())
    assert one.covers({"host": name})


@given(st.lists(st.sampled_from([*"-:[]{}*&!?|'\"#\n\t\0 ", "- ", ": ", "  ", "host", "reason", "a", "---", CLEAN])))
def test_any_text_is_refused_or_gives_entries_with_a_scope_and_a_reason(pieces):
    with contextlib.suppress(ValueError):
        assert all(conditions and reason for conditions, reason in meaning("".join(pieces).encode()))
