"""The links and names in every Markdown file lead somewhere."""

import re
import subprocess
from collections import Counter
from fnmatch import fnmatch
from urllib.parse import unquote, urlsplit

import pytest
import yaml

from tests.support.playbooks import ROOT

LISTED = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
FILES = sorted({ROOT / name for name in LISTED.split("\0") if (ROOT / name).is_file()})
PAGES = [path for path in FILES if path.suffix == ".md"]
MANUAL = [page for page in PAGES if page.is_relative_to(ROOT / "docs")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    """Returns the page without its code blocks, whose comments look like headings."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{repeat}" if repeat else slug for slug, count in slugs.items() for repeat in range(count)}


def links(page):
    """Yields the file and anchor of each relative link, whether it is inline or a reference."""
    for inline, defined in re.findall(r"\]\(([^)\s]*)[^)]*\)|^\[[^]]+\]: +(\S+)", prose(page), re.M):
        url = urlsplit(inline or defined)
        if not url.scheme:
            yield (page.parent / unquote(url.path) if url.path else page).resolve(), url.fragment


def broken_links(page):
    return [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]


@each_page
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


@pytest.mark.parametrize("link", ["[a](gone.md)", "[a](../top.md#gone)", "[a](#comment)", "[a]: ../gone.md"])
def test_a_broken_link_is_noticed(tmp_path, link):
    (tmp_path / "top.md").write_text("# Top\n")
    page = tmp_path / "below/page.md"
    page.parent.mkdir()
    page.write_text(f"[sound](../top.md#top)\n\n```sh\n# comment\n```\n\n{link}\n")
    assert len(broken_links(page)) == 1


@each_page
def test_playbooks_and_variables_exist(page):
    text = page.read_text()
    for playbook in re.findall(r"\bplaybooks/\w+\.yml", text):
        assert (ROOT / playbook).exists()
    declared = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/variables.md").read_text(), re.M))
    named = set(
        re.findall(r"\b(?:timer_(?:bench|results|profile|monitoring|watch)|clocksource)_[a-z0-9_]*[a-z]\b(?==|:)", text)
    )
    assert named <= declared


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) - set(dict(links(ROOT / "README.md"))) == set()


def test_pages_that_the_code_names_exist():
    named = {(path, name.decode()) for path in FILES for name in re.findall(rb"\bdocs/[a-z/-]+\.md", path.read_bytes())}
    assert [(path, name) for path, name in named if not (ROOT / name).exists()] == []


def test_the_collection_ships_every_page():
    ignored = yaml.safe_load((ROOT / "galaxy.yml").read_text())["build_ignore"]
    paths = {path for page in MANUAL for path in (page.relative_to(ROOT), *page.relative_to(ROOT).parents)}
    assert [path for path in paths if any(fnmatch(str(path), pattern) for pattern in ignored)] == []
