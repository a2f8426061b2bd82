import html
import re

import numpy as np
import pytest
import shapely

from holomine_engine import open_survey
from holomine_engine.files.geopackage import writing
from holomine_engine.language import catalogue
from reviews import plain_survey

UKRAINIAN = {"LANG": "uk_UA.UTF-8"}
CLASSES = ["AT mine", "AP mine", "submunition", "projectile", "object", "undecided"]


def english_in(text):
    """The small Latin letters of a text that are no part of a Ukrainian message or of a file's name.

    Messages keep the names of formats, commands and columns. The same words are English if they stand anywhere else.
    """
    pieces = {
        " ".join(piece.split())
        for message in catalogue("uk").messages.values()
        for piece in re.split(r"\{[^}]*\}|<[^>]*>|\n", message)
        if re.search("[a-z]{2}", piece) and re.search("[а-я]|[A-Z]", piece)
    }
    text = " ".join(html.unescape(text).split())
    for piece in sorted(pieces, key=len, reverse=True):
        text = text.replace(piece, " ")
    return re.findall("[A-Za-z]*[a-z]{2}[A-Za-z]*", re.sub(r"/\w\S*|\.jpg|HoloMine", "", text))


def one_risk_cell(path):
    reasons = {name: np.array([None], object) for name in ("reason_1", "reason_2", "reason_3", "unlike")}
    columns = {"risk": np.array([0.25]), "rank": np.array([1]), **reasons}
    with writing(path) as package:
        outline = shapely.to_wkb([shapely.box(0, 0, 500, 500)])
        package.write_layer("cells", columns, outline, "Polygon", "EPSG:32636", "risk_cells")
    return path


@pytest.mark.parametrize("code", ["uk", "es"])
def test_no_dialog_or_panel_has_cut_or_english_text(qgis, tmp_path, code):
    survey = tmp_path / "s.gpkg"
    ids = plain_survey(survey, [(10 * number, 10) for number in range(len(CLASSES))], kinds=CLASSES)
    cells = one_risk_cell(tmp_path / "cells.gpkg")
    seen = qgis.drive("language_scenarios.every_window", {"LANG": f"{code}.UTF-8"}, survey=survey, cells=cells)
    words = catalogue(code).messages
    assert seen["cut"] == []
    assert [text for text in seen["texts"] if words.get(text, text) != text] == []
    assert [text.strip() for text in seen["texts"] if re.search("0[.,]25 *$", text)] == [f"{words['Risk']} 0,25"]
    expected = {words[text] for text in ("Export a field pack", "Not imaged: too coarse", "AT mine", "backbone")}
    assert {*expected, f"{ids[4]} {words['object']}"} <= set(seen["texts"])
    if code == "uk":
        assert {text: english for text in seen["texts"] if (english := english_in(text))} == {}
        assert "немає знімка x" in seen["error"]


def test_what_is_chosen_in_ukrainian_is_stored_in_english(qgis, tmp_path):
    survey = tmp_path / "s.gpkg"
    ids = plain_survey(survey, [(10, 10), (30, 30), (50, 50)], kinds=["PFM-1", "PFM-1", "AP mine"])
    typed = ["Протитанкова міна", "розтяжка"]
    seen = qgis.drive("language_scenarios.choose_and_type", UKRAINIAN, survey=survey, typed=typed)
    assert seen["lists"] == {"HEADING": ["шлях", "course"], "SHADOWS": ["світлі", "light"]}
    assert seen["classes"] == ["протипіхотна міна", "PFM-1", "протитанкова міна", "розтяжка"]
    kinds = {contact.contact_id: contact.kind for contact in open_survey(survey).contacts()}
    assert [kinds[each] for each in ids] == ["AT mine", "розтяжка", "PFM-1"]
