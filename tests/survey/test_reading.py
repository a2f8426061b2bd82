import sqlite3
from contextlib import closing

from holomine_engine.survey.schema import is_complete
from reviews import plain_survey


def test_a_new_survey_is_complete_so_that_reading_it_makes_no_copy(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    with closing(sqlite3.connect(tmp_path / "s.gpkg")) as database:
        assert is_complete(database)
        database.execute("ALTER TABLE contacts DROP COLUMN note")
        assert not is_complete(database)
