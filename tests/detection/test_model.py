import cv2
import pytest

import holomine_engine.detection.training  # noqa: F401 (it puts Ultralytics offline)
from holomine_engine.detection.model import SHIPPED, Detector
from holomine_engine.errors import InputError
from scenes import ground


def exported(folder, architecture, **options):
    """A network with random weights whose scores vary from place to place, as Ultralytics exports it."""
    import torch
    from ultralytics import RTDETR, YOLO

    torch.manual_seed(0)
    kind = RTDETR if "detr" in architecture else YOLO
    model = kind(architecture)
    for layer in model.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    if kind is YOLO:
        with torch.no_grad():
            model.model.train()(
                torch.from_numpy(cv2.dnn.blobFromImages([ground((160, 160), n) for n in (0, 1)], 1 / 255))
            )
    model.save(folder / "own.pt")
    return kind, kind(folder / "own.pt").export(format="onnx", imgsz=160, simplify=False, conf=1e-5, **options)


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("yolo11n.yaml", {}),
        ("yolov8n.yaml", {"dynamic": True}),
        ("yolo11n.yaml", {"nms": True}),
        ("yolov10n.yaml", {}),
        ("yolo26n.yaml", {}),
        ("rtdetr-l.yaml", {}),
    ],
)
def test_an_ultralytics_export_gives_the_box_that_ultralytics_gives(tmp_path, architecture, options):
    kind, path = exported(tmp_path, architecture, **options)
    picture = ground((160, 160))
    theirs = kind(path).predict(picture[..., ::-1].copy(), imgsz=160, conf=1e-5, verbose=False)[0].boxes
    ours = Detector(tmp_path / path).detect(picture, 1e-5)
    nearest = (
        abs(ours.corners - theirs.xyxy[0].numpy()).sum(axis=1) + 100 * abs(ours.scores - float(theirs.conf[0]))
    ).argmin()
    assert ours.corners[nearest] == pytest.approx(theirs.xyxy[0].numpy().clip(0, 160), abs=0.1)
    assert ours.scores[nearest] == pytest.approx(ours.scores.max(), rel=1e-4)
    assert (ours.scores[nearest], ours.classes[nearest]) == (
        pytest.approx(float(theirs.conf[0]), rel=1e-3),
        theirs.cls[0],
    )


def test_a_file_that_is_no_detector_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(SHIPPED.read_bytes()[:1000])
    with pytest.raises(InputError, match="not a usable ONNX model"):
        Detector(tmp_path / "cut.onnx")
    with pytest.raises(InputError, match="its task is segment"):
        Detector(tmp_path / exported(tmp_path, "yolo11n-seg.yaml")[1])


def test_the_shipped_model_is_small_and_says_what_it_is():
    card = Detector().card
    assert SHIPPED.stat().st_size <= 8_000_000
    assert (card.classes, card.object_m) == (["PFM-1"], 0.12)
    assert card.held_out["verdict"].startswith(("Out-of-sample", "Not out-of-sample"))
    assert "Binghamton" in card.training[-1]["credit"]
