from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.browser import chromium
from tests.support.profiles import ON_HPET, profiled, write_records

MARKUP = "</script><img id=planted src=x>"
STACKS = f"db;work 50\ndb;work;read_[k] 10\ndb;{MARKUP};[clock];[vdso] 30\ndb 10\n"


def test_the_graph_marks_the_clock_zooms_finds_and_keeps_names_as_text(tmp_path):
    callers = [{"process": MARKUP, "name": MARKUP, "share": 0.3}]
    other = replace(ON_HPET, name="other")
    folder = write_records(tmp_path, profiled(0.3, target=MARKUP, callers=callers), profiled(0.1, other))
    (folder / "stacks").mkdir()
    for host in ("db", "other"):
        (folder / f"stacks/{host}.folded").write_text(STACKS)
    write_outputs(RunFolder(folder))

    with chromium() as browser:
        browser.get((folder / "report.html").as_uri())
        wait = WebDriverWait(browser, 30)

        def frame(name, host=1):
            return browser.find_element("css selector", f'#profile-{host} .frame[title^="{name}: "]')

        def colour(name):
            return frame(name).value_of_css_property("background-color")

        def span(name):
            whole, box = frame("all").rect, frame(name).rect
            return pytest.approx(((box["x"] - whole["x"]) / whole["width"], box["width"] / whole["width"]), abs=0.005)

        wait.until(lambda _: frame(MARKUP).text == MARKUP)
        assert frame("work").get_attribute("title") == "work: 60.0%, 60 samples"
        assert [span(name) for name in ("[vdso]", "work", "read_[k]")] == [(0, 0.3), (0.3, 0.6), (0.3, 0.1)]
        assert frame("db").rect["y"] + frame("db").rect["height"] == pytest.approx(frame("work").rect["y"])
        assert colour("[clock]") == colour("[vdso]") != colour("work") == colour(MARKUP) != colour("read_[k]")

        search = browser.find_element("css selector", ".flame-tools input")
        search.send_keys("WOR")
        assert colour("work") != colour(MARKUP)
        search.send_keys(Keys.BACKSPACE * 3)
        assert colour("work") == colour(MARKUP) != colour("[clock]")

        frame("work").click()
        assert [span(name) for name in ("db", "work", "read_[k]")] == [(0, 1), (0, 1), (0, 1 / 6)]
        assert not frame("[clock]").is_displayed()
        frame("all").send_keys(Keys.ENTER)
        assert span("[clock]") == (0, 0.3)

        browser.find_element("css selector", "#profile-2 summary").click()
        wait.until(lambda _: frame("work", host=2).text == "work")
        assert not browser.find_elements("id", "planted")
        assert not browser.get_log("browser")
