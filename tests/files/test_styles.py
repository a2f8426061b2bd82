import lzma
from pathlib import Path
from xml.etree import ElementTree

import pytest

from holomine_engine.styles import qml_of
from reviews import by_id, decide
from scenes import sql

AS_RELEASED = '<!DOCTYPE qgis>\n<qgis version="3.40.0"/>'
SAVED_FROM_QGIS = "<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>\n<qgis/>"


def styles_of(path):
    return dict(sql(path, "SELECT f_table_name, styleQML FROM layer_styles"))


@pytest.mark.parametrize(("columns", "style"), [((), "contacts"), (("change", "old_id", "old_status"), "changes")])
def test_an_earlier_survey_gets_todays_styles_and_keeps_a_persons(tmp_path, columns, style):
    survey = tmp_path / "survey.gpkg"
    survey.write_bytes(lzma.decompress((Path(__file__).parents[1] / "survey/format-2.gpkg.xz").read_bytes()))
    for column in columns:
        sql(survey, f"ALTER TABLE contacts ADD COLUMN {column} TEXT")
    sql(survey, f"UPDATE layer_styles SET styleQML = '{AS_RELEASED}'")
    sql(survey, f"""UPDATE layer_styles SET styleQML = "{SAVED_FROM_QGIS}" WHERE f_table_name = 'coverage'""")
    decide(survey, next(iter(by_id(survey))), "confirmed")
    styles = styles_of(survey)
    assert (styles["contacts"], styles["coverage"]) == (qml_of(style), SAVED_FROM_QGIS)


def test_a_style_follows_fields_that_exchange_their_names():
    style = ElementTree.fromstring(qml_of("pack_contacts", {"status": "class", "class": "status", "mgrs": "A&B"}))
    assert style.find(".//rule").get("filter").startswith('if("class" IN')
    assert '"status"' in style.find(".//Option[@name='name']/Option[@name='expression']").get("value")
    assert "A&B" in [field.get("name") for field in style.find("editable")]
