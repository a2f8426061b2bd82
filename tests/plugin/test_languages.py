import re

from holomine_engine.language import catalogue
from reviews import plain_survey


def latin_words(texts):
    """Apart from those in files' names."""
    return set(re.findall("[A-Za-z]{3,}", re.sub(r"/\w\S*|\.jpg", "", " ".join(texts))))


def test_no_dialog_or_panel_has_cut_or_english_text_in_ukrainian(qgis, tmp_path):
    survey = tmp_path / "s.gpkg"
    (first, _) = plain_survey(survey, [(10, 10), (50, 50)])
    seen = qgis.drive("language_scenarios.every_window", {"LANG": "uk_UA.UTF-8"}, survey=survey)
    assert seen["cut"] == []
    assert {"Експортувати польовий пакет", "1 Підтвердити", "Не знято: надто грубо"} <= set(seen["texts"])
    # Translations keep the names of formats, commands and columns.
    kept = latin_words([*catalogue("uk").messages.values(), first])
    assert latin_words(seen["texts"]) - kept == set()
    assert [text for text in seen["texts"] if catalogue("uk").messages.get(text, text) != text] == []
    assert "немає знімка x" in seen["error"]
