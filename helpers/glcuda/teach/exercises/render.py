"""Shows verdicts, hints and solutions: as HTML in a notebook, and as text elsewhere.

Text takes the page's colour and tints are translucent, so one style serves light and dark themes.
"""

import base64
import html
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from glcuda.teach.diagnosis.result import picture_of
from glcuda.teach.exercises.verdict import Verdict

GREEN, AMBER, BLUE, GREY = "#2e9e5b", "#e08a00", "#3b82d6", "#888888"
CODE = "font-family:var(--jp-code-font-family,monospace)"
# Pygments token -> JupyterLab's editor colour, and a mid-tone for other pages.
TOKEN_COLOURS = {
    "Comment": ("comment", "#6a8f8f"),
    "Keyword": ("keyword", "#2e9e5b"),
    "Literal.Number": ("number", "#2e9e5b"),
    "Literal.String": ("string", "#d0554d"),
    "Name.Builtin": ("builtin", "#2e9e5b"),
    "Name.Function": ("def", "#3b82d6"),
}


def show_verdict(verdict: Verdict) -> None:
    parts = [_paragraph(verdict.finding), _block(html.escape(verdict.detail))]
    if verdict.diagnosis is not None and (picture := picture_of(verdict.diagnosis)):
        source = f"data:{picture.mime_type};base64,{base64.b64encode(picture.data).decode()}"
        parts.append(
            f'<img src="{source}" alt="{html.escape(picture.alt)}" width="{picture.width}" '
            'style="max-width:100%;margin:.5em 0 0">'
        )
    if verdict.cases:
        badges = "".join(
            _case_badge(f"{case} (above)" if case == verdict.case else case, right)
            for case, right in verdict.cases
        )
        parts.append(f'<div style="margin-top:.5em">Tried on {badges}</div>')
    if verdict.printed:
        parts += [_paragraph("Your code printed:"), _block(html.escape(verdict.printed.rstrip()))]
    is_neutral = verdict.mistake in ("untouched", "wrong_number", "not_checked")
    if not verdict.passed and verdict.mistake not in ("wrong_number", "not_checked"):
        parts.append(_paragraph(f'For a hint, run `teach.exercise("{verdict.number}").hint()`.'))
    colour = GREEN if verdict.passed else GREY if is_neutral else AMBER
    # `glcuda progress` reads the mistake's name from saved notebooks.
    _show(str(verdict), verdict.heading, "".join(parts), colour, format=2, mistake=verdict.mistake)


def show_hints(number: str, hints: Sequence[str], shown: int, has_solution: bool) -> None:
    heading = f"Exercise {number}: hint {shown} of {len(hints)}"
    lines = [f"{index}. {hint}" for index, hint in enumerate(hints[:shown], 1)]
    if shown < len(hints):
        lines.append("Run this again for the next hint.")
    elif has_solution:
        lines.append(f'That was the last. `teach.exercise("{number}").solution()` shows an answer.')
    _show("\n".join([heading, *lines]), heading, "".join(map(_paragraph, lines)), BLUE)


def show_solution(number: str, source: str) -> None:
    heading = f"Exercise {number}: a worked solution"
    code = "".join(_span(token, text) for token, text in _tokens(source))
    _show(f"{heading}\n{source}", heading, _block(code.rstrip()), BLUE)


def _show(text: str, heading: str, body: str, colour: str, **facts: object) -> None:
    ipython = sys.modules.get("IPython")
    if ipython is None or ipython.get_ipython() is None:
        print(text)
        return
    from IPython.display import display

    style = f"border-left:4px solid {colour};background:{colour}1a;padding:.6em 1em;line-height:1.5"
    # The two classes stop MathJax from reading dollar signs in a learner's output as formulas.
    card = (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">'
        f"<strong>{html.escape(heading)}</strong>{body}</div>"
    )
    display({"text/plain": text, "text/html": card}, metadata=facts and {"glcuda": facts}, raw=True)


def _paragraph(text: str) -> str:
    code = rf'<code style="{CODE};background:{GREY}26;padding:0 .25em">\1</code>'
    marked = re.sub(r"`([^`]+)`", code, html.escape(text))
    return marked and f'<div style="margin-top:.4em;white-space:pre-line">{marked}</div>'


def _block(markup: str) -> str:
    style = (
        f"{CODE};white-space:pre-wrap;max-height:40em;overflow:auto;margin:.5em 0 0;"
        f"padding:.6em;background:var(--jp-layout-color0,{GREY}1a)"
    )
    return markup and f'<pre style="{style}">{markup}</pre>'


def _case_badge(case: str, right: bool) -> str:
    colour, mark = (GREEN, "✓") if right else (AMBER, "✗")
    style = f"display:inline-block;margin:.15em;padding:0 .5em;border:1px solid {colour}"
    return f'<span style="{style};border-radius:1em">{mark} {html.escape(case)}</span>'


def _tokens(source: str) -> Iterator[tuple[Any, str]]:
    """Split Python source into tokens. Kernels and shaders in it are split in their language."""
    from pygments.lexers import get_lexer_by_name

    pieces = re.split(r'("""(?:(?!""").)*""")', source, flags=re.DOTALL)
    for piece in pieces:
        marks = {"__global__": "cuda", "#version": "glsl"} if piece.startswith('"""') else {}
        language = next((name for mark, name in marks.items() if mark in piece), "python")
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
        if language != "python":
            quotes = ("Token.Literal.String", '"""')
            yield from [quotes, *lexer.get_tokens(piece[3:-3]), quotes]
        else:
            yield from lexer.get_tokens(piece)


def _span(token: Any, text: str) -> str:
    for kind, (name, fallback) in TOKEN_COLOURS.items():
        if str(token).startswith(f"Token.{kind}"):
            colour = f"var(--jp-mirror-editor-{name}-color,{fallback})"
            return f'<span style="color:{colour}">{html.escape(text)}</span>'
    return html.escape(text)
