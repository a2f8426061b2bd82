import cv2
import numpy as np
import pytest
from PIL import Image

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.detection.fingerprints import fingerprint, found_in
from holomine_engine.errors import InputError
from holomine_engine.files import images
from holomine_engine.work.progress import Progress
from scenes import ground

VOC = """<annotation><size><width>{}</width><height>{}</height></size><object><name>PMN &amp; co</name>
<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object></annotation>"""


def dataset(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            (folder / name).write_text(content)
    return read_dataset(folder, None, Progress()).samples


@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": None, "a.txt": "1 0.25 0.5 0.1 0.4", "classes.txt": "x\nPMN & co\n"},
        {"images/val/a.png": None, "labels/val/a.txt": "0 .25 .5 .1 .4\r\n\r\n", "d.yaml": "names: {0: PMN & co}"},
        {"a.jpg": None, "a.txt": "\ufeff0 0.2 0.3 0.3 0.3 0.3 0.7 0.2 0.7", "obj.names": "PMN & co"},
        {"JPEGImages/a.jpg": None, "Annotations/a.xml": VOC.format(200, 100, 40, 30, 60, 70)},
        {"a.JPG": None, "a.xml": VOC.format(400, 200, 80, 60, 120, 140)},
    ],
)
def test_every_usual_layout_gives_the_same_box(tmp_path, files):
    (sample,) = dataset(tmp_path, files)
    assert sample.classes == ["PMN & co"]
    assert sample.boxes == pytest.approx(np.array([[40, 30, 60, 70]]))


def test_sites_are_sub_folders_and_ready_made_splits_are_not_sites(tmp_path):
    names = ["north/images/train/a.jpg", "north/images/val/b.jpg", "south/day 1/c.jpg"]
    samples = dataset(tmp_path, {**dict.fromkeys(names), "south/day 1/c.txt": ""})
    assert [sample.site for sample in samples] == ["north", "north", "south/day 1"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.jpg": None}, "has a label file"),
        ({"a.txt": ""}, "holds no images"),
        ({"a.jpg": None, "a.txt": "0 50 50 20 40"}, "a.txt, line 1.*fractions"),
        ({"a.jpg": None, "a.txt": "2 .5 .5 .1 .1", "classes.txt": "mine"}, "uses class 2"),
        ({"a.jpg": None, "a.xml": "<annotation>"}, "not a valid Pascal VOC"),
        ({"a.jpg": None, "a.xml": VOC.format(100, 200, 1, 1, 5, 5)}, "drawn on a 100 x 200 image"),
    ],
)
def test_bad_data_is_an_error_that_names_the_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        dataset(tmp_path, files)


def test_a_copy_is_recognised_however_it_was_saved_and_other_pictures_are_not():
    picture = ground()
    copies = [
        cv2.resize(picture, (320, 320), interpolation=cv2.INTER_AREA),
        images.from_jpeg(images.to_jpeg(picture, 40)),
        cv2.flip(picture, 1),
        cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE),
        cv2.convertScaleAbs(picture, alpha=1.2),
    ]
    assert found_in([fingerprint(copy) for copy in copies], [fingerprint(picture)]).all()
    assert not found_in([fingerprint(ground(seed=seed)) for seed in range(1, 30)], [fingerprint(picture)]).any()
