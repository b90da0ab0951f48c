from urllib.parse import quote

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server
from hypothesis import given
from hypothesis import strategies as st

passwords = st.text(st.sampled_from(list("/@:#?[]%1 ")) | st.characters(codec="utf-8"), max_size=6)


def server(url="http://influxdb.example:8086", **settings):
    return Server.from_arguments({"url": url, "bucket": "b", **settings})


@given(passwords)
def test_credentials_in_the_url_are_used_and_taken_out(password):
    parsed = server(f"https://ann:x{quote(password, safe='')}@influxdb.example/db/")

    assert (parsed.url, parsed.username, parsed.password) == ("https://influxdb.example/db", "ann", f"x{password}")


@given(passwords, passwords)
def test_an_unescaped_password_is_never_shown_and_never_changes_the_host(before, after):
    try:
        parsed = server(f"https://ann:{before}SECRET{after}@influxdb.example")
    except FleetclockError as error:
        assert "SECRET" not in str(error)
    else:
        assert parsed.url == "https://influxdb.example"
        assert "SECRET" not in repr(parsed)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"url": "influxdb.example:8086"}, "not of the form"),
        ({"url": "ftp://influxdb.example"}, "not of the form"),
        ({"url": "http://influxdb.example:port"}, "not of the form"),
        ({"url": "http://influxdb.example/?u=ann&p=SECRET"}, "not of the form"),
        ({"bucket": " "}, "bucket is empty"),
        ({"token": "SECRET", "password": "SECRET"}, "only one"),
        ({"username": "ann"}, "together"),
        ({"password": "SECRET"}, "together"),
        ({"token": "SECRET\nSECRET"}, "line break"),
    ],
)
def test_bad_settings_are_refused_without_being_shown(settings, complaint):
    with pytest.raises(FleetclockError, match=complaint) as refusal:
        server(**settings)

    assert "SECRET" not in str(refusal.value)
