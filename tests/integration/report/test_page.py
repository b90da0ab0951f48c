"""report.html in a real browser."""

import re
from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from selenium.webdriver.common.by import By

from tests.support.browser import chromium
from tests.support.synthetic import fleet, write_run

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
    browser.get("about:blank")
    browser.get(report.as_uri())
    return browser


def column(page, number):
    cells = page.find_elements(By.CSS_SELECTOR, f"#fleet-table tbody tr:not([hidden]) td:nth-child({number})")
    return [cell.get_property("textContent") for cell in cells]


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
        *measured, last = column(page, 6)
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
