"""What must hold of every message and its translations. `python tools/messages.py` lists what is left to translate."""

import ast
import re
import string
import sys
from pathlib import Path

import pytest

from holomine_engine.language import LANGUAGES, catalogue

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tools"))
import messages  # noqa: E402

COLUMNS = {"uk": "Ukrainian", "es": "Spanish"}
# Words that call land safe or free of mines, and the words that deny it.
SAFE = {
    "uk": r"\bбезпечн|\bчист|вільн\w+ від мін|розмінован[аеіо]\b",
    "es": r"\bsegur[oa]s?\b|\blimpi|libres? de minas",
}
DENIAL = {"uk": r"\b(не|невідомо|жодн\w+)\b", "es": r"\b(no|ningun[oa])\b"}
FOLDED = str.maketrans("áéíóúі", "aeiouо")  # Vowels that change with a word's ending.
STEM_LETTERS = 5
translated = pytest.mark.parametrize("code", LANGUAGES[1:])


def placeholders(text):
    return [(name, form) for _, name, form, _ in string.Formatter().parse(text) if name is not None]


def prose(text):
    """Without placeholders' names, the names of commands and columns, accents and capitals."""
    text = re.sub(r"\{\w+:([^}]*\|[^}]*)\}|\{[^}]*\}", lambda found: (found[1] or "").replace("|", " "), text)
    text = re.sub(
        r"--[\w-]+|\w+_\w+|\b(import|make|fuse|plan|train|predict|detect)-[a-z-]+|\w+\.[a-z]{3,4}\b", "", text
    )
    return text.lower().replace("ьо", "о").translate(FOLDED)


@translated
def test_the_catalogue_translates_every_message_and_no_other(code):
    assert sorted(messages.messages().keys() ^ catalogue(code).messages.keys()) == []


def test_no_message_that_users_read_is_left_unmarked():
    assert messages.unmarked() == []


@pytest.mark.parametrize(
    "line",
    [
        'raise InputError(f"{path.name} is empty.")',
        'progress.update(0.5, "Reading the layers")',
        'label.setText("Saving" if busy else "")',
        'lines.append(f"NOT IMAGED: {n} of the photos lie outside the area")',
        'tr("{name} is not a {kind}.", name=name, kind="folder" if wanted else "file")',
        'tr(f"{name} has no height.")',
    ],
)
def test_an_unmarked_message_is_noticed(line):
    assert list(messages.unmarked_in(ast.parse(line), [line]))
    assert not list(messages.unmarked_in(ast.parse(line), [f"{line}  # English: a column's value."]))


def test_each_call_fills_exactly_the_placeholders_of_its_message():
    for text, place, call in messages.marked():
        given = {keyword.arg for keyword in call.keywords}
        if ast.unparse(call.func) == "tr" and None not in given:
            assert {name for name, _ in placeholders(text)} == given, place


@translated
def test_a_translation_keeps_the_placeholders_and_has_each_plural_form(code):
    words = catalogue(code)
    forms = len({words.plural(number) for number in range(200)})
    for text, translation in words.messages.items():
        english = dict(placeholders(text))
        assert {name for name, _ in placeholders(translation)} == set(english), text
        for name, form in placeholders(translation):
            if "|" in form:
                assert (len(form.split("|")), "{" in form) == (forms, False), translation
            else:
                assert form == english[name] or (form == "," and "|" in english[name]), translation
        for kept in (r"%(?:\(\w+\))?[sr]\b", r"--[a-z-]+", r"^\s+|\s+$"):
            assert sorted(re.findall(kept, translation)) == sorted(re.findall(kept, text)), translation


@pytest.mark.parametrize("code", SAFE)
def test_no_translation_calls_land_safe(code):
    for text, translation in catalogue(code).messages.items():
        for sentence in re.split(r"\. ", translation.lower()):
            if re.search(SAFE[code], sentence):
                assert re.search(r"\bsafe\b", text), translation
                assert re.search(DENIAL[code], sentence) or "try one over safe land" in text, translation


def glossary():
    rows = [line.strip("| ").split(" | ") for line in (ROOT / "docs/glossary.md").read_text("utf-8").splitlines()]
    header = next(row for row in rows if row[0] == "Term")
    return [dict(zip(header, row, strict=True)) for row in rows if len(row) == len(header) and row != header]


def has_term(text, term):
    """Whether each of the term's words is there, with any ending."""
    stems = (word[: max(len(word) - 3, min(len(word) - 1, 3), 1)][:STEM_LETTERS] for word in prose(term).split())
    return all(re.search(rf"\b{stem}", prose(text)) for stem in stems)


@pytest.mark.parametrize("code", COLUMNS)
def test_translations_use_the_glossarys_terms(code):
    in_english = {text: prose(text) for text in catalogue(code).messages}
    departures = []
    for row in glossary():
        term = re.compile(rf"\b{row['Term'].lower()}s?\b")
        uses = [catalogue(code).messages[text] for text, words in in_english.items() if term.search(words)]
        assert uses, f"No message uses {row['Term']}"
        forms = row[COLUMNS[code]].split("; ")
        uses = [use for use in uses if not term.search(prose(use))]  # A column keeps its English name.
        departures += [(row["Term"], use) for use in uses if not any(has_term(use, form) for form in forms)]
    assert departures == []
