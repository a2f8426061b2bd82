import shutil
import subprocess

import numpy as np
import pytest
import shapely

from holomine_engine.fieldpack.records import Doubt, Reason
from holomine_engine.jobs.api import run_job
from holomine_engine.language import LANGUAGES
from holomine_engine.printed_words import words_in
from holomine_engine.sample.province import write_province
from minefields import table, vector
from packs import NOTES, export, read
from reviews import CORNER, by_id, decide, plain_survey

WORDS = {language: words_in(language) for language in LANGUAGES}


def pages(qgis, pdf):
    text = subprocess.run([qgis.prefix / "bin/pdftotext", "-raw", pdf, "-"], capture_output=True, text=True, check=True)
    return ["".join(page.split()) for page in text.stdout.replace("\N{LATIN SMALL LIGATURE FI}", "fi").split("\f")[:-1]]


def has(page, text):
    return "".join(text.split()) in page


def test_every_doubt_and_reason_has_its_words():
    assert {*Doubt} <= WORDS["en"].keys()
    assert set(WORDS["en"]["reasons"]) == set(Reason)


def test_the_sheets_show_every_contact_and_the_community_map_none(qgis, tmp_path):
    language = "es"
    survey, words = tmp_path / "s.gpkg", WORDS[language]
    names = plain_survey(survey, [*((7 * index, index % 3 * 9) for index in range(10)), (900, 0), None])
    for name, note in zip(names, NOTES, strict=False):
        decide(survey, [name], note, "note")
    area = vector(tmp_path / "a.gpkg", [shapely.Point(CORNER + 30).buffer(90)], name=["[% 2+2 %]"], reason=["<i>=1+1"])
    pack = export(tmp_path, survey, area, title="[% @project_path %] 100%")[0]
    done = qgis.process("holomine:print_task_sheets", {"INPUT": pack, "LANGUAGE": language})
    assert done.returncode == 0, done.stderr
    sheets, (community,) = (pages(qgis, pack / f"{name}-{language}.pdf") for name in ("task-sheets", "community-map"))
    for page in [*sheets, community]:
        assert all(has(page, words[key]) for key in ("not_safe", "draft", "translated"))
        assert has(page, "[% @project_path %] 100%")
    assert (has(sheets[0], names[-1]), has(sheets[1], words["area"].format(id="[% 2+2 %]"))) == (True, True)
    for row in [*read(pack / "pack.gpkg", "contacts"), *read(pack / "pack.gpkg", "turning_points")]:
        assert any(has(page, row["mgrs"]) for page in sheets)
        assert not has(community, row["mgrs"][-10:-5])
    assert all(any(has(page, note) for page in sheets) for note in (NOTES[0], NOTES[1], NOTES[3]))
    assert (
        has(community, "<i>=1+1"),
        has(community, words["reasons"]["objects_seen"]),
        has(community, names[0][:4]),
    ) == (
        True,
        True,
        False,
    )
    assert not [pdf for pdf in pack.glob("*.pdf") if str(tmp_path).encode() in pdf.read_bytes()]


def test_the_sheets_put_the_most_dangerous_first_enlarge_piles_and_mark_failing_legs(qgis, tmp_path):
    words = WORDS["uk"]
    name = "Касетний елемент біля старої водонапірної вежі за фермою 17"
    hazards = vector(
        tmp_path / "h.gpkg",
        shapely.points(CORNER + np.array([(0, 0), (1, 0), (0, 1), (2, 2)])),
        name=["first", "second", name, "fourth"],
        status=["unreviewed", "confirmed", "unsure", "unreviewed"],
        **{"class": ["PFM-1", "PFM-1", "PFM-1", "TM-62"]},
    )
    area = vector(tmp_path / "a.gpkg", [shapely.box(*(CORNER - (200, 50)), *(CORNER + 200))], rank=[1], exp_mined=[0.5])
    pack = export(tmp_path, hazards, area, stand_off=25, class_stand_off=["TM-62=100"])[0]
    done = qgis.process("holomine:print_task_sheets", {"INPUT": pack, "LANGUAGE": "uk"})
    assert done.returncode == 0, done.stderr
    (overview, sheet), (community,) = (
        pages(qgis, pack / f"{stem}-uk.pdf") for stem in ("task-sheets", "community-map")
    )
    order = [sheet.index("".join(f"{each}:".split())) for each in ("fourth", "second", name, "first")]
    assert (order == sorted(order), has(sheet, words["inset"].format(letter="A"))) == (True, True)
    assert (has(overview, words["fails"]), has(sheet, words["area_fails"])) == (True, True)
    keep_out, to_survey = community.split("".join(words["to_survey_advice"].split()))
    assert (has(keep_out, "K-1:"), has(keep_out, "P-1:"), has(to_survey, "P-1:")) == (True, False, True)


def test_the_photo_model_runs_in_batch_and_a_filter_hides_no_contact(qgis, flight, tmp_path):
    shutil.copytree(flight[1] / "photos", tmp_path / "part", ignore=shutil.ignore_patterns("*[3-6].JPG"))
    rows = [
        {
            "INPUT": folder,
            "STAND_OFF": 30,
            "survey": tmp_path / f"{folder.name}.gpkg",
            "pack": tmp_path / f"{folder.name} pack",
        }
        for folder in (flight[1] / "photos", tmp_path / "part")
    ]
    qgis.drive("batch", algorithm="holomine:photos_to_field_pack", rows=rows)
    for row in rows:
        assert [each["contact_id"] for each in read(row["pack"] / "pack.gpkg", "contacts")] == list(
            by_id(row["survey"])
        )
        assert has(pages(qgis, row["pack"] / "task-sheets-en.pdf")[0], "the detector found")
    packed = qgis.drive("pack_filtered", survey=rows[0]["survey"], out=tmp_path / "filtered")
    assert packed == len(by_id(rows[0]["survey"]))


def test_a_pack_is_not_printed_once_its_survey_has_changed(qgis, tmp_path):
    names = plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    pack = export(tmp_path, tmp_path / "s.gpkg")[0]
    decide(tmp_path / "s.gpkg", names, "confirmed")
    done = qgis.process("holomine:print_task_sheets", {"INPUT": pack, "LANGUAGE": "en"})
    assert (done.returncode != 0, "have changed since" in done.stderr, list(pack.glob("*.pdf"))) == (True, True, [])


def test_open_layers_show_the_new_pack_after_another_export(qgis, tmp_path):
    decide(tmp_path / "s.gpkg", plain_survey(tmp_path / "s.gpkg", [(0, 0)]), "confirmed")
    pack = export(tmp_path, tmp_path / "s.gpkg")[0]
    assert qgis.drive("pack_again", survey=tmp_path / "s.gpkg", out=pack) == [25, 70, 1, 0]


def test_the_sonar_model_runs_under_qgis_process(qgis, tmp_path):
    run_job("simulate-sonar", {"survey": True, "line_length": 30, "out": tmp_path / "lines"})
    outputs = {"survey": tmp_path / "s.gpkg", "pack": tmp_path / "pack"}
    done = qgis.process("holomine:sonar_to_field_pack", {"INPUT": tmp_path / "lines", **outputs})
    assert done.returncode == 0, done.stderr
    sheets = pages(qgis, tmp_path / "pack/task-sheets-en.pdf")
    assert {any(has(page, row["mgrs"]) for page in sheets) for row in by_id(outputs["survey"]).values()} == {True}


def test_the_risk_model_runs_under_qgis_process(qgis, tmp_path):
    write_province(tmp_path / "p.gpkg", (36.4, 49.6), np.random.default_rng(2))
    inputs = {
        "INPUT": "districts",
        "HAZARD": "finds",
        "SURVEYED": "surveyed",
        "EVENTS": "events",
        "DISTANCE_TO": "front",
    }
    outputs = {"pack": "pack", "plan": "plan.gpkg", "risk": "risk.tif"}
    parameters = {key: f"{tmp_path / 'p.gpkg'}|layername={name}" for key, name in inputs.items()}
    done = qgis.process(
        "holomine:risk_to_field_pack",
        parameters | {key: tmp_path / name for key, name in outputs.items()} | {"BUDGET": 4},
    )
    assert done.returncode == 0, done.stderr
    areas = read(tmp_path / "pack/pack.gpkg", "areas")
    assert sum(row["area_m2"] for row in areas) == pytest.approx(4e6, rel=0.01)
    assert len(pages(qgis, tmp_path / "pack/task-sheets-en.pdf")) > len(areas)
    closed = [row["geometry"] for row in read(tmp_path / "pack/pack.gpkg", "community") if row["advice"] == "keep_out"]
    recorded = shapely.union_all([row["geometry"] for row in read(tmp_path / "plan.gpkg", "hazards")])
    assert recorded.difference(shapely.union_all(closed)).area < 0.001 * recorded.area


def test_results_are_imported_from_the_dialog_and_a_report_is_made_in_batch(qgis, tmp_path):
    names = plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    results = table(tmp_path / "back.csv", contact_id=names, found=["yes"])
    assert qgis.drive("import_results", results=results, survey=tmp_path / "s.gpkg") == ["confirmed"]
    cells = table(tmp_path / "risk.csv", lon=[36, 36.01, 36.02], lat=[49] * 3, risk=[0.1, 0.9, 0.2])
    qgis.drive(
        "batch",
        algorithm="holomine:plan_clearance",
        rows=[{"INPUT": cells, "BUDGET": 1, "OUTPUT": tmp_path / "p.gpkg", "REPORT": tmp_path / "p.html"}],
    )
    assert "<h1>" in (tmp_path / "p.html").read_text()
