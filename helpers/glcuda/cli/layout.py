"""Arrange the course's files in another folder, and update the links between them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import nbformat
from nbformat import NotebookNode

from glcuda import paths

# Code comes first in the pattern, so that `table[i](x)` in a listing is not taken for a link.
_CODE_OR_LINK = re.compile(
    r"(?P<ticks>`+).*?(?P=ticks)"
    r"|(?P<bang>!?)\[(?P<label>(?:[^\[\]]|\[[^\[\]]*\])*)\]\((?P<url>[^()\s]+)\)",
    re.DOTALL,
)


def programs() -> list[Path]:
    """The programs' sources, without anything that was built or written beside them."""
    files = sorted((paths.NOTEBOOKS / "programs").glob("[!.]*"))
    return [file for file in files if file.suffix in (".py", ".cu", ".h", ".txt")]


def course_files() -> dict[Path, Path]:
    """Map each course file to its path in a copy. Lessons go in the top folder, easy to find."""
    places = {lesson: Path(lesson.name) for lesson in paths.lessons()}
    places |= {program: program.relative_to(paths.NOTEBOOKS) for program in programs()}
    for folder in (paths.NOTEBOOKS / "solutions", paths.DOCS, paths.DATA):
        for file in sorted(folder.rglob("*")):
            place = file.relative_to(folder.parent)
            if file.is_file() and not any(part.startswith((".", "__")) for part in place.parts):
                places[file] = place
    return places | {paths.CHANGELOG: Path("docs", paths.CHANGELOG.name)}


def relink(markdown: str, source: Path, places: Mapping[Path, Path]) -> str:
    """Update relative links to the new paths. A link to a file that is not copied becomes text."""

    def moved(match: re.Match[str]) -> str:
        url = urlsplit(match["url"] or "")
        if url.scheme or not url.path:
            return match[0]
        label = _CODE_OR_LINK.sub(moved, match["label"])
        target = Path(os.path.normpath(source.parent / unquote(url.path)))
        if target not in places:
            return label
        path = quote(Path(os.path.relpath(places[target], places[source].parent)).as_posix())
        return f"{match['bang']}[{label}]({url._replace(path=path).geturl()})"

    return _CODE_OR_LINK.sub(moved, markdown)


def relinked_lesson(source: Path, places: Mapping[Path, Path]) -> NotebookNode:
    notebook = nbformat.read(source, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relink(cell.source, source, places)
    return notebook


def relinked_bytes(source: Path, places: Mapping[Path, Path]) -> bytes:
    if source.suffix == ".ipynb":
        return nbformat.writes(relinked_lesson(source, places)).encode()
    if source.suffix == ".md":
        return relink(source.read_text(encoding="utf-8"), source, places).encode()
    return source.read_bytes()
