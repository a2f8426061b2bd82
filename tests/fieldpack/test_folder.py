"""A pack is replaced whole or not at all, and a person's work in it is never lost."""

import json
import os
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

import holomine_engine
from holomine_engine.errors import InputError
from holomine_engine.files import folders, in_use
from holomine_engine.files.report import write_report
from minefields import table
from packs import export, filled_in, read
from scenes import sql


@pytest.fixture
def hazards(tmp_path):
    return table(tmp_path / "h.csv", id=["H-1", "H-2"], lon=[36.41, 36.42], lat=[49.62, 49.62], error_m=[10, 10])


def contents(pack):
    return {path.relative_to(pack).as_posix(): path.read_bytes() for path in pack.rglob("*") if path.is_file()}


def stand_offs_in(pack):
    """As each kind of file gives it."""
    sources = ((pack / "pack.gpkg", "contacts"), (pack / "shapefiles/contacts.zip",), (pack / "pack.xlsx", "contacts"))
    found = {read(*source)[0]["standoff_m"] for source in sources}
    found.add(float((pack / "pack.gpx").read_text().partition("Proximity>")[2][:5]) - 10)
    return found | {json.loads((pack / "pack.json").read_text())["stand_off_m"]}


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_of_replacing_leaves_one_whole_pack(hazards, tmp_path):
    pack = export(tmp_path, hazards, stand_off=30)[0]
    (pack / "orders.txt").write_text("mine")
    seen = []
    for moment in ("open", "os.link", "os.chmod", "ctypes.dlopen", "shutil.rmtree", "os.rmdir"):

        def kill(event, _, moment=moment):
            if event == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        def arm(event, kill=kill):
            if event.get("fraction") == 0.9:
                sys.addaudithook(kill)

        if not (child := os.fork()):
            try:
                holomine_engine.export_field_pack(hazards, stand_off=60, out=pack, progress=arm)
            finally:
                os._exit(0)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        (stand_off_m,) = stand_offs_in(pack)
        seen.append((stand_off_m, (pack / "orders.txt").read_text()))
    assert set(seen) == {(30, "mine"), (60, "mine")}
    export(tmp_path, hazards)
    assert {path.name for path in tmp_path.iterdir()} == {"h.csv", "pack"}


def test_an_export_that_another_overtakes_is_refused_and_leaves_that_one_whole(hazards, tmp_path):
    def overtake(event):
        if event.get("fraction") == 0.65:
            export(tmp_path, hazards, stand_off=70)

    with pytest.raises(InputError, match="Something else wrote into"):
        holomine_engine.export_field_pack(hazards, stand_off=40, out=tmp_path / "pack", progress=overtake)
    assert stand_offs_in(tmp_path / "pack") == {70}


def test_where_folders_cannot_be_exchanged_an_open_file_leaves_the_earlier_pack_whole(hazards, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_exchanged_in_one_step", lambda *_: False)
    export(tmp_path, hazards, stand_off=30)
    pack = export(tmp_path, hazards, stand_off=40)[0]
    assert (stand_offs_in(pack), len(list(tmp_path.iterdir()))) == ({40}, 2)
    before = contents(pack)

    def as_on_windows(path, target):
        raise PermissionError(13, "It is open in another program", str(path))

    monkeypatch.setattr(type(pack), "rename", as_on_windows)
    monkeypatch.setattr(in_use, "WAIT_S", 0.2)
    with pytest.raises(InputError, match="is open in another program"):
        export(tmp_path, hazards, stand_off=99)
    assert contents(pack) == before


def test_a_persons_files_and_columns_pass_into_the_new_pack(hazards, tmp_path):
    pack = export(tmp_path, hazards)[0]
    own = {"pictures/gate.jpg": b"a photo", "shapefiles/roads.zip": b"roads", "notes/.day 1": b"wet"}
    for name, content in own.items():
        (pack / name).parent.mkdir(exist_ok=True)
        (pack / name).write_bytes(content)
    write_report(pack / "task-sheets-uk.pdf", b"of the earlier pack")
    sql(pack / "pack.gpkg", "ALTER TABLE contacts ADD COLUMN owner TEXT")
    sql(pack / "pack.gpkg", "UPDATE contacts SET owner = 'the school' WHERE contact_id = 'H-2'")
    for _ in range(2):
        result = export(tmp_path, hazards, stand_off=60, approved_by="the leader")[1]
        assert {name: contents(pack).get(name) for name in own} == own
        assert [row["owner"] for row in read(pack / "pack.gpkg", "contacts")] == [None, "the school"]
        assert (stand_offs_in(pack), list(pack.glob("*.pdf"))) == ({60}, [])
        assert b"DRAFT" not in (pack / "pack.gpkg").read_bytes()
        assert not [text for text in result.warnings if "kept" in text]


@pytest.mark.parametrize("is_printed_again", [False, True])
def test_sheets_that_someone_wrote_on_stay_with_the_earlier_pack(hazards, tmp_path, is_printed_again):
    sheets = export(tmp_path, hazards)[0] / "task-sheets-en.pdf"
    write_report(sheets, b"%PDF")
    annotated = sheets.read_bytes() + b"the gate is locked"
    sheets.write_bytes(annotated)
    if is_printed_again:
        write_report(sheets, b"%PDF")
    pack, result = export(tmp_path, hazards)
    assert annotated in contents(tmp_path / "pack-earlier-1").values()
    assert (list(pack.glob("*.pdf")), "kept as pack-earlier-1" in result.warnings[-1]) == ([], True)


def test_a_pack_that_someone_has_written_in_is_not_replaced(hazards, tmp_path):
    with pytest.raises(InputError, match="holds no field pack"):
        export(tmp_path, hazards, out=tmp_path)
    pack = export(tmp_path, hazards)[0]
    filled_in(pack, tmp_path / "back.xlsx", {"H-1": {"found": "yes"}}).replace(pack / "pack.xlsx")
    with pytest.raises(InputError, match=r"pack\.xlsx holds field results"):
        export(tmp_path, hazards)
    (pack / "pack.xlsx").unlink()
    (pack / "README.txt").write_text("Ask for the key at the farm.")
    with pytest.raises(InputError, match=r"README\.txt was changed after the export"):
        export(tmp_path, hazards)
    (pack / "README.txt").unlink()
    with closing(sqlite3.connect(pack / "pack.gpkg")) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute("SELECT * FROM contacts").fetchall()
        with pytest.raises(InputError, match="open for editing"):
            export(tmp_path, hazards)
    sql(pack / "pack.gpkg", "UPDATE contacts SET remarks = 'flooded' WHERE fid = 2")
    with pytest.raises(InputError, match=r"pack\.gpkg holds field results"):
        export(tmp_path, hazards)


def test_a_pack_of_format_1_is_kept_beside_the_new_one_as_it_may_hold_edits(hazards, tmp_path):
    pack = export(tmp_path, hazards, stand_off=30)[0]
    (pack / "pack.json").write_text(json.dumps({"format": 1}))
    sql(pack / "pack.gpkg", "DELETE FROM holomine_layers")
    for (trigger,) in sql(
        pack / "pack.gpkg", "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'holo%'"
    ):
        sql(pack / "pack.gpkg", f"DROP TRIGGER {trigger}")
    (pack / "orders.txt").write_text("mine")
    before = contents(pack)
    result = export(tmp_path, hazards, stand_off=60)[1]
    assert (contents(tmp_path / "pack-earlier-1"), stand_offs_in(pack)) == (before, {60})
    assert ((pack / "orders.txt").read_text(), sum("kept" in text for text in result.warnings)) == ("mine", 1)
