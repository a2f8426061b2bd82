import pytest

from holomine_engine.errors import InputError
from scenes import HOME, ground, label, locate, offset, photo, rows


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf0 0.75 0.5 0.1 0.1\r\n\r\n",
        b"0\t0.75\t0.5\t0.1\t0.1",
        b"0 0,75 0,5 0,1 0,1",
        b"0,0.75,0.5,0.1,0.1",
        b"0.0, 7.5e-1, .5, 0.1, 0.1, 1",
        b"0 0.7 0.45 0.8 0.45 0.8 0.55 0.7 0.55",
    ],
)
def test_labels_as_tools_and_people_write_them_read_alike(tmp_path, text):
    photo(tmp_path / "A.JPG")
    (tmp_path / "a.txt").write_bytes(text)
    (row,) = rows(locate(tmp_path, classes="TM-62")[0], "sightings")
    assert [row[name] for name in ("x_px", "y_px", "w_px", "h_px", "class", "score")] == [600, 300, 80, 60, "TM-62", 1]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "0 600 300 80 60", "a.txt, line 1: YOLO positions, sizes and scores are fractions"),
        ("a.txt", "0 0.5 0.5 0.1 0.1\nmine 0.5 0.5 0.1", "a.txt, line 2: expected"),
        ("a.txt", "0 nan 0.5 0.1 0.1", "a.txt, line 1: expected"),
        ("a.txt", "3 0.5 0.5 0.1 0.1", "uses class 3"),
        ("b.txt", "0 0.5 0.5 0.1 0.1", "No photo matches 1 label file"),
    ],
)
def test_a_box_is_never_dropped_silently(tmp_path, name, text, cause):
    photo(tmp_path / "a.jpg")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        locate(tmp_path, classes="PFM-1")


def test_photos_of_one_name_need_labels_in_matching_folders(tmp_path):
    for line in "12":
        photo(tmp_path / "photos" / line / "a.jpg", picture=ground(seed=int(line)))
    label(tmp_path / "flat/a.txt", [(10, 10)])
    with pytest.raises(InputError, match="could belong to"):
        locate(tmp_path / "photos", labels=tmp_path / "flat")
    label(tmp_path / "nested/2/a.txt", [(10, 10)])
    assert [row["source"] for row in rows(locate(tmp_path / "photos", labels=tmp_path / "nested")[0], "sightings")] == [
        "2/a.jpg"
    ]


@pytest.mark.parametrize(
    "places", [[HOME, (52.0, 45.0)], [(179.9999, -17.0), (-179.9995, -17.0)]], ids=["zones", "antimeridian"]
)
def test_photos_outside_the_surveys_zone_still_land_true(tmp_path, places):
    for number, place in enumerate(places):
        photo(tmp_path / f"{number}.jpg", at=place)
        label(tmp_path / f"{number}.txt", [(400, 0)])
    for row in rows(locate(tmp_path)[0], "sightings"):
        assert offset(row, places[int(row["source"][0])]) == pytest.approx((0, 4.992), abs=0.01)
