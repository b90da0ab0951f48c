import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import sites
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.loaders.grub import script
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import cmdline
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("ro quiet\n", None),
        ("clocksource=hpet clocksource=tsc", "tsc"),
        ("clocksource=tsc clock=pit", "pit"),
        ("clock=pmtmr", "acpi_pm"),
        ("clocksource=tsc -- clocksource=hpet", "tsc"),
        ('clocksource="tsc"', "tsc"),
        ('"clocksource=tsc"', "tsc"),
        ('a="b clocksource=hpet"', None),
        ('a="b -- c" clocksource=tsc', "tsc"),
        ("clocksource.max_cswd_read_retries=2 xclocksource=tsc", None),
        ("clocksource=tsc clocksource=", None),
    ],
)
def test_the_source_is_read_as_the_kernel_reads_it(line, source):
    assert cmdline.clocksource(line) == source


def test_values():
    line = "tsc=unstable tsc=reliable no-kvmclock -- idle=poll"
    assert [cmdline.value(line, key) for key in ("tsc", "no_kvmclock", "idle")] == ["reliable", "", None]


words = st.sampled_from(["ro", "--", 'a="b c"', 'a="--"', "clocksource=tsc", "clocksource=hpet", "clock=pit", "é"])
lines = st.lists(st.tuples(words, st.sampled_from([" ", "  ", "\t"])).map("".join)).map("".join)


@given(lines, st.booleans())
def test_taking_our_argument_back_gives_the_same_bytes(line, trimmed):
    def find(text):
        return [sites.plain_site("line", text, 0, len(text))]

    line = line.strip() if trimmed else line
    edited = sites.select("file", line, find, "tsc")
    assert cmdline.clocksource(edited) == "tsc"
    assert sites.take_back(edited, find(edited), ["tsc"], lambda site: cmdline.selectors(line)) == line


@given(st.lists(st.sampled_from([*"{}'\"\\;#$ \n", "linux", "menuentry", "if", "fi", "set", "a=b"])).map("".join))
def test_any_menu_is_read_or_refused_cleanly(text):
    try:
        parsed = script.parse("grub.cfg", text)
    except FleetclockError as error:
        assert "grub.cfg cannot be parsed, line" in str(error)
        return
    for block in parsed.walk():
        for line in script.kernel_lines(text, block, {}):
            assert block.body_start < line.site.end <= len(text)
