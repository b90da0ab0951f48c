from dataclasses import replace

from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.browser import chromium
from tests.support.profiles import ON_HPET, profiled, write_records

MARKUP = "</script><img id=planted src=x>"


def test_the_graph_marks_the_clock_zooms_finds_and_keeps_names_as_text(tmp_path):
    callers = [{"process": MARKUP, "name": MARKUP, "share": 0.3}]
    other = replace(ON_HPET, name="other")
    folder = write_records(tmp_path, profiled(0.3, target=MARKUP, callers=callers), profiled(0.1, other))
    (folder / "stacks").mkdir()
    for host in ("db", "other"):
        (folder / f"stacks/{host}.folded").write_text(f"db;{MARKUP};[clock];[vdso] 30\ndb;work 70\n")
    write_outputs(RunFolder(folder))

    with chromium() as browser:
        browser.get((folder / "report.html").as_uri())
        wait = WebDriverWait(browser, 30)

        def frame(name, host=1):
            return browser.find_element("css selector", f'#profile-{host} g[name="{name}"]')

        def colour(name):
            return frame(name).find_element("tag name", "rect").value_of_css_property("fill")

        wait.until(lambda _: frame(MARKUP).text == MARKUP)
        assert colour("[clock]") == colour("[vdso]") != colour("work") == colour(MARKUP)
        browser.find_element("css selector", ".flame-tools input").send_keys("WOR")
        wait.until(lambda _: colour("work") != colour(MARKUP))
        frame("[clock]").click()
        wait.until(lambda _: frame("[vdso]").get_attribute("width") == frame("all").get_attribute("width"))
        browser.find_element("css selector", "#profile-2 summary").click()
        wait.until(lambda _: frame("work", host=2).text == "work")
        assert not browser.find_elements("id", "planted")
        assert not browser.get_log("browser")
