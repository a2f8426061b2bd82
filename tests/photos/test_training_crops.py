import numpy as np
import pytest

from holomine_engine.files import images

SQUARE = (200, 90, 240, 130)


@pytest.fixture
def chip():
    """A white square on black."""
    pytest.importorskip("torch")
    from holomine_engine.detection.boxes import Boxes
    from holomine_engine.detection.training.chips import Chip

    picture = np.zeros((300, 384, 3), np.uint8)
    left, top, right, bottom = SQUARE
    picture[top:bottom, left:right] = 255
    corners = np.array([SQUARE], float)
    return Chip(images.to_jpeg(picture), Boxes(corners, np.ones(1), np.zeros(1, int)), corners, 40, simulated=True)


def test_a_crops_box_lies_on_its_object(chip, monkeypatch):
    from holomine_engine.photos.training import crops

    monkeypatch.setattr(crops, "photographed_again", lambda crop, *_: crop)
    batch = crops.PhotoCrops([chip], 96, 60).batch(np.random.default_rng(0))
    assert len(batch["batch_idx"]) > 30
    for number, box in zip(batch["batch_idx"], 96 * batch["bboxes"], strict=True):
        rows, columns = np.nonzero(batch["img"][number, ..., 0] > 170)
        assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(box[:2], abs=1.5)
        assert len(rows) == pytest.approx(box[2] * box[3], rel=0.25)


def test_each_group_is_drawn_by_its_share_whatever_its_size(chip):
    from holomine_engine.photos.training.chips import Lottery

    few = np.arange(1000) < 10
    nothing = np.zeros(1000, bool)
    lottery = Lottery(np.ones(1000), [(few, 0.2), (~few, 0.6), (nothing, 0.2)])
    assert few[lottery.draw(20_000, np.random.default_rng(0))].mean() == pytest.approx(0.25, abs=0.01)
