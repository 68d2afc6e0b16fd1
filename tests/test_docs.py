import re
from pathlib import Path

import pytest

from morphoscope.contents import PAGES
from tests.scenes import Driver

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
ARCHITECTURE = DOCS / "reference" / "architecture.md"


def prose(page):
    return re.sub(r"```.*?```|\$\$.*?\$\$", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(page):
    return re.findall(r"```py\w*\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_links_lead_to_files_and_headings():
    broken = [
        f"{page.relative_to(ROOT)}: {target}#{anchor}"
        for page in MANUAL
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page_and_the_methods_of_each_of_the_app_s():
    index = DOCS / "README.md"
    expected = {*DOCS.rglob("*.md"), *(DOCS / "methods" / f"{path}.md" for path in PAGES)} - {index}
    assert {page.resolve() for page in expected} <= {target for target, _ in links(index)}


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in MANUAL
        if page != ARCHITECTURE
        for number, code in enumerate(examples(page))
    ],
)
def test_an_example_gives_what_it_asserts(code):
    assert re.search(r"^assert ", code, re.MULTILINE), "an example asserts its result, so that it can fail"
    exec(code, {})


def test_the_example_of_a_new_page_follows_a_drag():
    (code,) = examples(ARCHITECTURE)
    exec(code, names := {})
    driver = Driver(names["GreyScene"]).drag("grey", (32, 10), (16, 10))
    assert driver.image("grey").max() == pytest.approx(0.25)
    assert driver.run_script()["result"].max() == pytest.approx(0.25)
    driver.assert_link_restores()
