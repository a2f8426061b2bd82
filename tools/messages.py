"""Bring the catalogues up to date with the source: python tools/messages.py [CODE OF A NEW LANGUAGE]

Translations are kept, new messages get an empty one, and unused ones go. It lists what is left to do.
xgettext alone would miss the jobs' titles, labels and help, which are translated when they are shown.
"""

import ast
import gc
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from defusedxml import ElementTree

from holomine_engine.grids.status import LandStatus
from holomine_engine.jobs import JOBS
from holomine_engine.jobs.choices import choice_message
from holomine_engine.language import FOLDER, LANGUAGES, read_entries
from holomine_engine.survey.records import ContactStatus

ROOT = Path(__file__).parents[1]
PACKAGES = ("holomine_engine", "holomine_qgis", "processing_algorithms")
NEW_HEADER = "Language: {code}\nContent-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=(n != 1);\n"
_MARKERS = ("tr", "noted")
_DECLARATIONS = ("Job", "Parameter")
_MODEL_TEXTS = ("model_name", "model_group", "ALG_DESC", "description", "help")  # In a Processing model's file.
_KEPT_ENGLISH = "# English"  # A comment on a statement or just above it, which says why it is not translated.
# Whatever words these are given, users read them.
_SHOWING = re.compile(
    r"InputError|warn|heading|paragraph|Q(Label|PushButton|CheckBox|ProcessingException)|addRow|addTab"
    r"|set(Text|ToolTip|PlaceholderText|WindowTitle)|push(Info|Warning|Success|Critical)"
)
_NOT_PROSE = re.compile(r"[A-Z]{4,} [A-Z(*{]|[<=>|]|^HoloMine\W*$")  # SQL, markup, patterns and the product's name.
_PROSE = re.compile(r"[A-Z][a-z]+[,:]? (\{\} )?[a-z]{2}|[a-z]{2,}[,:]? [a-z]{2,}\b.*[.?]$|[a-z]{2,}( [a-z]{2,}){3}")


@cache
def _sources() -> dict[str, tuple[ast.Module, list[str]]]:
    paths = sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    texts = {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    gc.disable()  # It would search the growing trees again and again, which doubles the time.
    try:
        return {name: (ast.parse(text), text.splitlines()) for name, text in texts.items()}
    finally:
        gc.enable()


def _called(node: ast.AST) -> str:
    """The last name of the function that a node calls."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "id", getattr(function, "attr", ""))


@cache
def marked() -> list[tuple[str, str, ast.Call]]:
    """Each literal message, its file, and the call of `tr` or `noted` that holds it."""
    found = []
    for name, (tree, _) in _sources().items():
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _called(node) in _MARKERS]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            if isinstance(text := call.args[0], ast.Constant):
                found.append((str(text.value), name, call))
    return found


def messages() -> dict[str, str]:
    """Every message, and where it first stands."""
    found: dict[str, str] = {}
    for job in JOBS.values():
        texts = [job.title, job.group, job.help, *(title for _, title in job.texts)]
        for parameter in job.parameters:
            texts += [parameter.label, parameter.help, *(title for _, title in parameter.counts)]
            texts += [choice_message(value) for value in parameter.choices if re.fullmatch("[a-z-]{3,}", value)]
            texts += [name.replace("_", " ").capitalize() for name, _ in parameter.layers]
        found |= {text: f"job {job.name}" for text in texts if text and text not in found}
    for path in sorted((ROOT / "resources/models").glob("*.model3")):
        options = (each.attrib for each in ElementTree.parse(path).iter("Option"))
        for option in (each for each in options if each.get("name") in _MODEL_TEXTS and each.get("value")):
            found.setdefault(option["value"], f"model {path.stem}")
    for text, name, _ in marked():
        found.setdefault(text, name)
    for status in (*(each.value for each in ContactStatus), *(each.text for each in LandStatus)):
        found.setdefault(status, "status")
    return found


def unmarked_in(node: ast.AST, lines: list[str], is_shown: bool = False) -> Iterator[tuple[int, str]]:
    """The line and text of each string that users would read in English."""
    if isinstance(node, ast.stmt):
        own = lines[max(node.lineno - 2, 0) : node.lineno]
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or _KEPT_ENGLISH in own[-1] or own[0].lstrip().startswith(_KEPT_ENGLISH):
            return
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Constant | ast.JoinedStr):
        pieces = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(str(piece.value) if isinstance(piece, ast.Constant) else "{}" for piece in pieces)
        has_word = is_shown and isinstance(getattr(node, "value", ""), str) and re.search("[a-z]{3}", text)
        if (has_word or _PROSE.search(text)) and not _NOT_PROSE.search(text):
            yield node.lineno, text
        children = [piece for piece in pieces if isinstance(piece, ast.FormattedValue)]
    elif isinstance(node, ast.Call):
        if _called(node) in _DECLARATIONS:
            return
        shown: list[ast.expr] = node.args[:1] if _SHOWING.fullmatch(_called(node)) else []
        if _called(node) in _MARKERS:
            shown = [keyword.value for keyword in node.keywords]
            children = [*shown, *(text for text in node.args if not isinstance(text, ast.Constant))]
        for child in children:
            yield from unmarked_in(child, lines, child in shown)
        return
    for child in children:
        passes_on = isinstance(node, ast.BinOp | ast.BoolOp) or (isinstance(node, ast.IfExp) and child is not node.test)
        yield from unmarked_in(child, lines, is_shown and passes_on)


def unmarked() -> list[str]:
    """Where the source has a message that goes through neither `tr` nor `noted`."""
    declaring = {name for name, (_, lines) in _sources().items() if any(line.startswith("JOBS = (") for line in lines)}
    return [
        f"{name}:{line}: {text}"
        for name, (tree, lines) in _sources().items()
        if name not in declaring
        for line, text in unmarked_in(tree, lines)
    ]


def catalogue_text(translations: dict[str, str]) -> str:
    """A .po file of every message, with the translations that there are."""

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    header = "\n".join(map(quoted, translations[""].splitlines(keepends=True)))
    entries = [f'# Made by a language model. See docs/languages.md.\nmsgid ""\nmsgstr ""\n{header}\n']
    for text, place in messages().items():
        entries.append(f"#. {place}\nmsgid {quoted(text)}\nmsgstr {quoted(translations.get(text, ''))}\n")
    return "\n".join(entries)


def main(new_codes: list[str]) -> None:
    for code in (*LANGUAGES[1:], *new_codes):
        path = FOLDER / f"{code}.po"
        known = read_entries(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        path.write_text(catalogue_text({"": NEW_HEADER.format(code=code)} | known), encoding="utf-8", newline="\n")
        print(f"{path.name}: {len(messages().keys() - known.keys())} of {len(messages())} messages to translate")
    for place in unmarked():
        print(f"Not marked: {place}")


if __name__ == "__main__":
    main(sys.argv[1:])
