import functools
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from glcuda import paths
from glcuda.cli import main
from glcuda.cli.layout import programs
from glcuda.cli.record import code_cells
from glcuda.teach.exercises import files
from lessons.kit import definition, solution_of

pytest.importorskip("myst_nb")

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1400, "height": 900}
CUT_OFF = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The one real build: inside a read-only folder, where CUDA and OpenGL cannot be imported."""
    broken, www = tmp_path_factory.mktemp("broken"), tmp_path_factory.mktemp("www")
    for package in ("OpenGL", "cupy", "cuda"):
        (broken / f"{package}.py").write_text("raise ImportError('broken on purpose')")
    (www / "html").mkdir()
    (www / "html").chmod(0o775)
    www.chmod(0o555)
    search_path = os.pathsep.join([str(broken), *sys.path])
    try:
        subprocess.run(
            [sys.executable, "-m", "glcuda", "site", www / "html"],
            env=os.environ | {"GLCUDA_BACKEND": "gpu", "PYTHONPATH": search_path},
            check=True,
        )
    finally:
        www.chmod(0o755)
    return www / "html"


@pytest.fixture
def quick_sphinx(monkeypatch):
    """Replace Sphinx with a function that writes three small files."""

    def sphinx(command, cwd):
        built = Path(cwd, command[-1])
        built.mkdir(exist_ok=True)
        for name in ("index.html", "search.html", ".buildinfo"):
            (built / name).write_text("new")
        return 0

    monkeypatch.setattr("glcuda.cli.site.write_sources", lambda folder: None)
    monkeypatch.setattr(subprocess, "call", sphinx)


@pytest.fixture(scope="module")
def tab():
    if shutil.which("chromium") is None or not find_spec("playwright"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs the playwright package, and chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(offline=True)


@functools.cache
def read(site, name):
    return BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser")


@pytest.mark.slow
def test_the_site_shows_the_recorded_outputs(site):
    for lesson in paths.lessons():
        page = read(site, lesson.stem)
        notebook = nbformat.read(lesson, as_version=4)
        outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
        figures = [out for out in outputs if any("image/" in t for t in out.get("data", []))]
        assert len(page.select(".cell_output img")) >= len(figures) > 0
        assert notebook.metadata.glcuda.device in page.get_text()
        assert not page.select("script[src^=http]"), "the site must work without a network"
        assert "(children=(" not in page.get_text(), "a widget's repr"
    assert "<mfrac>" in (site / "06_depth_workaround.html").read_text("utf-8")
    for manual in paths.DOCS.glob("*.md"):
        assert (site / "docs" / f"{manual.stem}.html").is_file()
    assert read(site, "docs/install").select("article a[href='CHANGELOG.html']")
    lesson = read(site, "12_your_own_program")
    assert lesson.select("article a[href='programs/viewer.cu.html']")
    assert lesson.select(".cell_output details .highlight span")
    for program in programs():
        page = read(site, f"programs/{program.name}")
        assert page.select_one("article pre").get_text() == program.read_text("utf-8")
        download = site / "programs" / page.select_one("a.download")["href"]
        assert download.read_bytes() == program.read_bytes()


@pytest.mark.slow
def test_each_exercise_offers_its_hints_and_its_solution(site, lesson):
    page = read(site, lesson.stem)
    assert ".hint()" not in page.get_text() and ".solution()" not in page.get_text()
    for number in (n for n in files.of_course() if n.startswith(f"{paths.number_of(lesson)}.")):
        starter = page.find(class_=f"tag_exercise-{number}")
        first, solution = starter.find_next_siblings("details", limit=2)
        hints = [hint.replace("`", "").replace("\n", "") for hint in definition(number).hints]
        assert [hint.get_text() for hint in first.select("p")] == hints
        assert solution.pre.get_text() == solution_of(number)


@pytest.mark.slow
def test_each_figure_has_its_recorded_alt_text(site, lesson):
    recorded = [
        details["alt"].replace("\n", " ")
        for cell in code_cells(nbformat.read(lesson, as_version=4))
        for output in cell.outputs
        for kind, details in output.get("metadata", {}).items()
        if kind.startswith("image/")
    ]
    assert [img["alt"] for img in read(site, lesson.stem).select(".cell_output img")] == recorded


@pytest.mark.parametrize(
    ("query", "page", "text"),
    [
        ("cudaErrorIllegalAddress", "troubleshooting", "IllegalAddress"),
        ("cudaErrorLaunchFailure", "troubleshooting", "LaunchFailure"),
        ("700", "troubleshooting", "IllegalAddress"),
        ("CUDA error 718", "troubleshooting", "InvalidPc"),
        ("01.1", "01_pbo_upload", "Exercise 01.1 "),
        ("00a.1", "00a_cuda_primer", "Exercise 00a.1 "),
        ("00a.10", "00a_cuda_primer", "Exercise 00a.10 "),
        ("exercise 10.1", "10_bug_clinic", "Exercise 10.1 "),
    ],
)
@pytest.mark.slow
def test_the_first_search_result_leads_to_the_place(site, tab, query, page, text):
    tab.goto(f"{(site / 'search.html').as_uri()}?q={query}")
    tab.locator("ul.search a").first.click()
    tab.wait_for_url(f"**/{page}.html#*")
    assert text in tab.locator(":target").inner_text()


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.slow
def test_hints_and_predictions_unfold(site, tab, screen):
    tab.set_viewport_size(screen)
    tab.goto((site / "01_pbo_upload.html").as_uri())
    hints = tab.locator("section > .hint").first
    for shown in range(len(definition("01.1").hints)):
        assert hints.locator("p:visible").count() == shown
        hints.locator("summary:visible").last.click()
    assert not tab.locator(".solution pre:visible").count()
    choice = tab.locator("details", has=tab.locator("strong", has_text="Yes.")).first
    assert not choice.locator("strong").first.is_visible()
    choice.locator("summary").click()
    assert choice.locator("strong").first.is_visible()


@pytest.mark.slow
def test_no_table_or_formula_is_cut_off(site, tab):
    for page in [*site.glob("[0-9]*.html"), *site.glob("docs/*.html")]:
        tab.goto(page.as_uri())
        parts = tab.locator("html, .table-wrapper, math[display=block]")
        for screen in (PHONE, DESKTOP):
            tab.set_viewport_size(screen)
            assert not parts.evaluate_all(CUT_OFF), (page.name, screen)


@pytest.mark.slow
def test_the_listings_of_lesson_12_fit_a_desktop(site, tab):
    tab.set_viewport_size(DESKTOP)
    tab.goto((site / "12_your_own_program.html").as_uri())
    listings = tab.locator(".cell_output details[open] pre")
    assert listings.count() and not listings.evaluate_all(CUT_OFF)


@pytest.mark.slow
def test_nothing_outside_the_folder_changes(site):
    assert list(site.parent.iterdir()) == [site]
    assert sys.platform == "win32" or site.stat().st_mode & 0o777 == 0o775


@pytest.mark.parametrize("step", ["subprocess.call", "pathlib.Path.replace"])
def test_an_interrupted_run_can_be_repeated(tmp_path, quick_sphinx, monkeypatch, step):
    def interrupt(*words, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(step, interrupt)
        assert main(["site", str(tmp_path)]) == 130
    assert main(["site", str(tmp_path)]) == 0
    assert [page.read_text("utf-8") for page in tmp_path.glob("*.html")] == ["new", "new"]


def test_a_folder_with_the_marker_is_accepted_and_keeps_its_other_files(tmp_path, quick_sphinx):
    for name in (".glcuda-site", "index.html", "CNAME"):
        (tmp_path / name).write_text("old")
    assert main(["site", str(tmp_path)]) == 0
    assert (tmp_path / "index.html").read_text("utf-8") == "new"
    assert (tmp_path / "CNAME").read_text("utf-8") == "old"


@pytest.mark.parametrize("names", [["index.html"], ["index.html", ".buildinfo"]])
def test_a_folder_with_other_files_is_refused(tmp_path, capsys, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit):
        main(["site", str(tmp_path)])
    assert "holds other files" in capsys.readouterr().err
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == ["mine"] * len(names)
