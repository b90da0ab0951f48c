"""report.html and index.html in a real browser."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.browser import chromium, on_phone, set_theme
from tests.support.synthetic import CALLS, changed, fleet, write_history, write_run
from tests.support.verdicts import entry_for, verdicts_of, write_verdicts

MARKUP = "<img src=x onerror=\"document.title='run'\"><u>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    hosts = fleet(12)
    hosts[3] = replace(hosts[3], clocksource="hpet", by_syscall=True, serialised=True, slowdown=3)
    hosts[5] = replace(hosts[5], status="unreachable")
    hosts[7] = replace(hosts[7], name=MARKUP, instance_type=f"</script>{MARKUP}", kernel=MARKUP, image=MARKUP)
    folder = write_run(tmp_path_factory.mktemp("report"), hosts, labels={MARKUP: MARKUP})
    write_outputs(RunFolder(folder))
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, report):
    return opened(browser, report)


def opened(browser, path):
    browser.get("about:blank")
    browser.get(path.as_uri())
    return browser


def one(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def until(page, holds):
    return WebDriverWait(page, 60, poll_frequency=0.05).until(lambda _: holds())


def press(page, element, key=Keys.ENTER):
    """Works a control by keyboard, which fails unless Tab can reach it."""
    assert element.get_property("tabIndex") >= 0
    page.execute_script("arguments[0].focus()", element)
    assert page.switch_to.active_element == element
    element.send_keys(key)


def column(page, number):
    return texts(page, f"#fleet-table tbody tr:not([hidden]) td:nth-child({number})")


def test_the_verdict_comes_first(page):
    assert page.find_element(By.CSS_SELECTOR, "main h2").text == "2 of 12 hosts need attention."
    assert column(page, 1)[:2] == ["host0005", "host0003"]


def test_it_needs_nothing_else(page, report):
    assert page.get_log("browser") == []
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", report.read_text())


def test_users_text_stays_text(page):
    assert MARKUP in column(page, 1)
    assert page.find_elements(By.CSS_SELECTOR, "img, u") == []


def test_costs_sort_as_numbers_with_the_unmeasured_last(page):
    heading = page.find_element(By.XPATH, "//table[@id='fleet-table']//th[.='Cost']")
    for descending in (False, True):
        heading.click()
        *measured, last = column(page, 7)
        costs = [float(cost.split()[0].replace(",", "")) for cost in measured]
        assert (costs, last) == (sorted(costs, reverse=descending), "–")


def test_filters(page):
    page.find_element(By.ID, "flagged-only").click()
    assert column(page, 1) == ["host0005", "host0003"]
    page.find_element(By.ID, "filter").send_keys("HPET r7a")
    assert column(page, 1) == ["host0003"]


def test_a_hosts_link_opens_its_detail(page):
    page.find_element(By.LINK_TEXT, "host0003").click()
    detail = page.execute_async_script(
        "const done = arguments[0];"
        "setTimeout(() => done(document.querySelector('#hosts details[open]').innerText), 200)"
    )
    assert "AMD EPYC 9R14" in detail
    assert "clock_gettime_tai" in detail


def test_scaling_curves_are_drawn(page):
    lines = page.find_elements(By.CSS_SELECTOR, "#scaling svg .series path.line")
    assert len(lines) >= 6
    assert all(line.size["width"] > 200 for line in lines)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Ten types, of which the last does not scale. A new image regresses on two, and then one other host is audited."""
    root = tmp_path_factory.mktemp("results")
    calls = [call for call in CALLS if call.benchmark == "gettimeofday"]
    old = [replace(host, instance_type=f"type{n // 3}") for n, host in enumerate(fleet(30, types=1, calls=calls))]
    old[27:] = changed(old[27:], serialised=True)
    slow = changed([old[3], old[6]], image="new-image", slowdown=2)
    now = {host.name: host for host in (*old, *slow)}
    runs = [RunFolder(path) for path in write_history(root, [old, list(now.values())])]
    suspect = entry_for(old[12], runs[1], kind="suspect")
    regressions = [entry_for(host, runs[1], ratio=2.04) for host in slow]
    write_verdicts(runs[1], verdicts_of(runs[1], regressions=regressions, inconclusive=[suspect]))
    runs.append(RunFolder(write_run(root, old[:1], day=2, kind="audit")))
    for run in runs:
        write_outputs(run)
    return dict(zip(("unjudged", "regressed", "audit"), (run.path / "report.html" for run in runs)), root=root)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """An audit of 1,100 hosts. 700 have one finding, and the last few are in every state of time sync."""
    hosts = fleet(1100, types=1)
    hosts[:700] = changed(hosts[:700], clocksource="hpet", by_syscall=True)
    hosts[-1] = replace(hosts[-1], kernel=MARKUP)
    folder = RunFolder(write_run(tmp_path_factory.mktemp("large"), hosts, kind="audit"))
    # A clock that is far off may still call itself synchronised.
    states = [(True, "warning"), (False, "warning"), (False, "info"), (None, None), (True, None)]
    for host, (synchronised, severity) in zip(hosts[-6:], states):
        record = folder.read_host(host.name)
        record["audit"] = {"time": {"daemon": "chrony", "synchronised": synchronised}}
        if severity:
            record["findings"] = [{"id": "time-unsynchronised", "severity": severity, "message": "It is adrift."}]
        folder.write_host(record)
    write_outputs(folder)
    return folder.path / "report.html"


def is_green(page):
    red, green, blue = map(int, re.findall(r"\d+", one(page, ".verdict").value_of_css_property("color"))[:3])
    return green > 1.3 * max(red, blue)


def test_a_clean_audit_is_green_and_a_benchmark_that_was_not_judged_is_not(browser, results):
    assert is_green(opened(browser, results["audit"]))
    assert not is_green(opened(browser, results["unjudged"]))
    assert "This run has not been checked for regressions." in one(browser, ".verdict").text


def test_the_index_keeps_a_regression_and_its_size_place_and_start_after_a_clean_audit(browser, results):
    page, run = opened(browser, results["root"] / "index.html"), results["regressed"].parent.name
    assert not is_green(page)
    assert one(page, ".verdict h2").text == "3 hosts need attention."
    assert (
        f"2.0 times as slow on the image new-image, on type1, type2, since the run {run}." in one(page, ".verdict").text
    )
    assert texts(page, "#open .names") == ["host0003, host0006", "host0012"]
    captions = texts(page, "#trends figcaption")
    assert {caption.split()[0] for caption in captions[:2]} == {"type1", "type2"}
    assert re.search(r"last at [56]\d\.\d ns on tsc with new-image; ", captions[0])

    press(page, one(page, "#open summary"))
    press(page, one(page, "#open a"))
    until(page, lambda: page.current_url == results["regressed"].as_uri())


def test_a_suspect_is_shown_as_one(browser, results):
    page = opened(browser, results["regressed"])
    assert "1 host is suspected of a slowdown." in one(page, ".verdict").text
    assert (column(page, 1)[2], column(page, 2)[2]) == ("host0012", "suspect")
    assert texts(page, "#regressions .badge.suspect") == ["suspect"]


def test_the_type_that_does_not_scale_is_charted_first_and_all_are_listed(browser, results):
    page = opened(browser, results["unjudged"])
    assert texts(page, "#scaling h3")[0].startswith("type9 ")
    assert len(texts(page, "#scaling tbody tr")) == 10


def test_counts_of_time_sync_agree(browser, large):
    page = opened(browser, large)
    assert "2 hosts are not in step with NTP." in one(page, ".verdict").text
    assert texts(page, "#time_sync > p .badge") == ["2 not in step with NTP", "2 with no sign either way", "1 in step"]
    assert texts(page, "#time_sync summary .warning") == ["2 hosts"]
    assert texts(page, "#fleet-table .badge").count("warning: time-unsynchronised") == 2


def test_the_rest_of_a_list_opens_and_the_last_host_has_its_details(browser, large):
    page = opened(browser, large)
    press(page, one(page, "#actions summary"))
    more = one(page, "#actions .names button")
    assert more.text == "and 200 more"
    press(page, more)
    assert len(set(texts(page, "#actions .names a"))) == 700
    assert page.switch_to.active_element.text == "host0500"

    one(page, "#filter").send_keys("host1099")
    press(page, one(page, "#fleet-table tbody tr:not([hidden]) a"))
    detail = until(page, lambda: one(page, "#host-1100[open]"))
    assert all(words in detail.text for words in ("host1099", "Xeon", MARKUP))
    assert page.switch_to.active_element == one(detail, "summary")
    assert page.find_elements(By.CSS_SELECTOR, "img, u") == page.get_log("browser") == []


def test_the_lists_the_csvs_and_the_index_are_links(browser, results):
    page, run = opened(browser, results["regressed"]), results["regressed"].parent
    links = page.execute_script("return [...document.querySelectorAll('a:not([href^=\"#\"])')].map(a => a.href)")
    files = {run / name for name in ("results.csv", "findings.csv", "regressions.json", "todo/investigate.txt")}
    assert {Path(unquote(urlsplit(link).path)) for link in links} == {*files, results["root"] / "index.html"}
    assert all(file.is_file() for file in files)
    press(page, page.find_element(By.LINK_TEXT, "All runs"))
    until(page, lambda: page.title == "fleetclock: all runs")


def test_a_command_is_copied_whole(page):
    press(page, one(page, ".copy"))
    assert one(page, ".copy").text == "Copied"
    one(page, "#filter").send_keys(Keys.CONTROL, "v")
    assert one(page, "#filter").get_property("value") == one(page, ".command").text != ""


def test_back_and_forward_keep_a_filter_true(page):
    def shows(words, hosts):
        until(page, lambda: one(page, "#filter").get_property("value") == words and column(page, 1) == hosts)

    one(page, "#filter").send_keys("hpet")
    page.find_element(By.LINK_TEXT, "Scaling").click()
    one(page, "#filter").send_keys(Keys.BACKSPACE * 4, "unreach")
    page.find_element(By.LINK_TEXT, "All runs").click()
    until(page, lambda: page.title == "fleetclock: all runs")
    page.back()
    shows("unreach", ["host0005"])
    page.refresh()
    shows("unreach", ["host0005"])
    page.back()
    shows("hpet", ["host0003"])
    page.forward()
    shows("unreach", ["host0005"])


def test_a_table_is_sorted_filtered_and_scrolled_by_keyboard(page):
    press(page, one(page, "#fleet-table th button"), Keys.SPACE)
    assert column(page, 1)[1:4] == ["host0000", "host0001", "host0002"]
    press(page, one(page, "#fleet-table th:nth-child(2) button"))
    assert column(page, 1)[:2] == ["host0005", "host0003"]
    press(page, one(page, "#flagged-only"), Keys.SPACE)
    assert len(column(page, 1)) == 2
    with on_phone(page):
        press(page, one(page, "#costs .scroll"), Keys.ARROW_RIGHT)
        until(page, lambda: one(page, "#costs .scroll").get_property("scrollLeft") > 0)


def test_on_a_phone_verdicts_are_in_view_and_charts_can_be_read(browser, results, report):
    pages = {results["root"] / "index.html": "#run-table td:nth-child(2)", report: "#fleet-table .badge"}
    pages[results["regressed"]] = "#fleet-table .badge"
    with on_phone(browser, 360):
        for path, verdicts in pages.items():
            width, rightmost, smallest = opened(browser, path).execute_script(
                """const all = (selector) => [...document.querySelectorAll(selector)];
                const size = (text) =>
                  parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a;
                return [
                  document.documentElement.scrollWidth,
                  Math.max(...all(arguments[0]).map((cell) => cell.getBoundingClientRect().right)),
                  Math.min(...all("svg .axis text, svg .legend text, svg .title").map(size)),
                ];""",
                verdicts,
            )
            assert width == 360 and 100 < rightmost < 348 and 11 <= smallest < 20, path


def luminance(colour):
    red, green, blue = ((int(part) / 255) ** 2.2 for part in re.findall(r"\d+", colour)[:3])
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_all_text_stands_out_in_both_themes(browser, results, report, theme):
    set_theme(browser, theme)
    for path in (results["root"] / "index.html", results["regressed"], results["unjudged"], report):
        pairs = opened(browser, path).execute_script(
            """const pairs = new Set();
            for (const one of document.querySelectorAll("body *:not(script, style, title)")) {
              if (![...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim())) continue;
              if (one instanceof SVGElement && !one.matches(".axis text, .legend text, .title")) continue;
              let back = one;
              while (getComputedStyle(back).backgroundColor === "rgba(0, 0, 0, 0)") back = back.parentElement;
              const ink = getComputedStyle(one)[one instanceof SVGElement ? "fill" : "color"];
              pairs.add(`${ink}|${getComputedStyle(back).backgroundColor}`);
            }
            return [...pairs];"""
        )
        assert (luminance(one(browser, "body").value_of_css_property("background-color")) < 0.1) == (theme == "dark")
        for pair in pairs:
            darker, lighter = sorted(map(luminance, pair.split("|")))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (path, pair)
