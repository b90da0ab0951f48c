"""The manual's links and names lead somewhere."""

import re

import pytest

from tests.support.playbooks import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_playbooks_and_variables_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for playbook in re.findall(r"\bplaybooks/\w+\.yml", text):
        assert (ROOT / playbook).exists()
    declared = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/variables.md").read_text(), re.M))
    named = set(
        re.findall(r"\b(?:timer_(?:bench|results|profile|monitoring)|clocksource)_[a-z0-9_]*[a-z]\b(?==|:)", text)
    )
    assert named <= declared


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"docs/([\w-]+\.md)", PAGES[0].read_text())) == {page.name for page in PAGES[1:]}
