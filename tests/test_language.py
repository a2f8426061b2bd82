import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from holomine_engine.language import FOLDER, catalogue, language, read_entries, speaking, tr
from scenes import label, photo, rows

PHOTOS = "Imported {scans:# scan|# scans}, of which {on_map} are on the map."


def holomine(*arguments, **variables):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "LC_"))}
    command = [sys.executable, "-X", "utf8", "-m", "holomine_engine", *map(str, arguments)]
    return subprocess.run(command, env=own | variables, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("number", "words"),
    [(0, "0 сканів"), (1, "1 скан"), (2, "2 скани"), (5, "5 сканів"), (11, "11 сканів"), (14, "14 сканів"),
     (21, "21 скан"), (112, "112 сканів"), (1204, "1\N{NO-BREAK SPACE}204 скани")],
)  # fmt: skip
def test_ukrainian_has_three_plural_forms_and_no_comma_between_thousands(number, words):
    with speaking("uk"):
        assert tr(PHOTOS, scans=number, on_map=0).startswith(f"Імпортовано {words},")
    assert language() == "en"


def test_english_has_two_plural_forms():
    assert [tr(PHOTOS, scans=number, on_map=0)[9:].partition(", ")[0] for number in (0, 1, 1204)] == [
        "0 scans", "1 scan", "1,204 scans",
    ]  # fmt: skip


@pytest.mark.parametrize("code", ["en", "es", "uk"])
def test_a_users_text_stays_text(code):
    name = "{file} {0} }{ %s %(a)s 50% #|# 1,200"
    with speaking(code):
        assert name in tr("{file} is empty.", file=name)
        assert tr(name) == name


def test_a_catalogue_may_be_saved_by_any_po_editor():
    text = (
        '#. place\nmsgid ""\n"Two "\n"lines"\nmsgstr ""\n"Dos "\n"\\"líneas\\"\\n"\n\n'
        '#, fuzzy\n#| msgid "Old"\nmsgid "Guessed"\nmsgstr "Adivinado"\n\n'
        'msgid "Empty"\nmsgstr ""\n\n#~ msgid "Gone"\n#~ msgstr "Ido"\n\nmsgid "Last"\nmsgstr "Último"'
    )
    assert read_entries(text) == {"Two lines": 'Dos "líneas"\n', "Last": "Último"}


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="GNU gettext is not installed")
@pytest.mark.parametrize("code", ["es", "uk"])
def test_gnu_gettext_reads_the_catalogues_alike(code, tmp_path):
    import gettext

    subprocess.run(["msgfmt", "-o", tmp_path / "compiled.mo", FOLDER / f"{code}.po"], check=True)
    with (tmp_path / "compiled.mo").open("rb") as compiled:
        theirs = gettext.GNUTranslations(compiled)
    assert {text: theirs.gettext(text) for text in catalogue(code).messages} == catalogue(code).messages


@pytest.mark.parametrize(
    ("variables", "usage"),
    [
        ({"LANG": "uk_UA.UTF-8"}, "використання: "),
        ({"LANG": "uk_UA.UTF-8", "LC_ALL": "es_CO.UTF-8"}, "uso: "),
        ({"LANG": "es_CO.UTF-8", "LANGUAGE": "crh:uk:en"}, "використання: "),
        ({"LANG": "uk_UA.UTF-8", "LANGUAGE": "en_GB:uk"}, "usage: "),
        ({"LANG": "ar_IQ.UTF-8"}, "usage: "),
    ],
)
def test_the_command_follows_the_locale_variables(variables, usage):
    assert holomine("remove-flight", "--help", **variables).stdout.startswith(usage)


def test_the_commands_help_and_errors_hold_no_english(tmp_path):
    shown = holomine("merge-contacts", "--help", LANGUAGE="uk").stdout
    assert "мовною моделлю" in " ".join(holomine("--help", LANGUAGE="uk").stdout.split())
    assert set(re.findall(r"(?<![\w-])[a-z]{3,}(?![\w-])", shown)) == {"holomine"}
    failed = holomine("group-contacts", tmp_path / "{a}%s.gpkg", LANGUAGE="uk")
    assert failed.stderr == f"помилка: Обстеження: {tmp_path / '{a}%s.gpkg'} не існує.\n"


def test_a_survey_holds_the_same_values_in_every_language_and_goes_on_in_another(tmp_path):
    photo(tmp_path / "photos/a.jpg")
    label(tmp_path / "photos/a.txt", [(300, 200)])
    (tmp_path / "photos/b.jpg").write_bytes(b"")

    def run(name, code):
        options = ["--labels", tmp_path / "photos", "--classes", "AP mine", "--out", tmp_path / name / "s.gpkg"]
        done = holomine("locate-boxes", tmp_path / "photos", *options, "--json-lines", LANGUAGE=code)
        return json.loads(done.stdout.splitlines()[-1])

    def stored(name):
        survey = tmp_path / name / "s.gpkg"
        contacts = [(row["class"], row["status"], list(row)) for row in rows(survey, "contacts")]
        return contacts, [(row["source"], row["status"], list(row)) for row in rows(survey, "coverage")]

    english, ukrainian = run("en", "en"), run("uk", "uk")
    assert ukrainian["warnings"][0] == "НЕ ЗНЯТО: 2 із 2 фото (надто грубі: 1, не читаються: 1)."
    assert (stored("uk"), list(ukrainian["figures"])) == (stored("en"), list(english["figures"]))
    assert "Se procesó de nuevo el vuelo" in run("uk", "es")["summary"][-1]
    assert stored("uk") == stored("en")
