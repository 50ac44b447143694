import pytest

from glcuda import paths
from links import broken_links

PAGES = [
    paths.COURSE / "README.md",
    paths.CHANGELOG,
    *paths.lessons(),
    *sorted(paths.DOCS.rglob("*.md")),
    *sorted(paths.DATA.rglob("*.md")),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(paths.COURSE)))
def test_relative_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title\n[a](#a-title) [b](page.md#gone) ![c](gone.png) `t[i](x)`")
    assert broken_links(page) == ["page.md#gone", "gone.png"]
