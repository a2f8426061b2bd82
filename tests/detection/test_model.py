import json
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import onnxruntime
import pytest

import holomine_engine.detection.training  # noqa: F401 (it puts Ultralytics offline)
from holomine_engine.detection.card import Card
from holomine_engine.detection.loaded import Model
from holomine_engine.detection.model import Detector
from holomine_engine.errors import InputError
from holomine_engine.photos.sensor import PHOTOS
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
    detector = Detector(tmp_path / path)
    assert ("built-in threshold" in (detector.threshold_warning(0.1) or "")) is ("nms" in options)
    ours = detector.detect(picture, 1e-5)
    nearest = (
        abs(ours.corners - theirs.xyxy[0].numpy()).sum(axis=1) + 100 * abs(ours.scores - float(theirs.conf[0]))
    ).argmin()
    assert ours.corners[nearest] == pytest.approx(theirs.xyxy[0].numpy().clip(0, 160), abs=0.1)
    assert ours.scores[nearest] == pytest.approx(ours.scores.max(), rel=1e-4)
    assert (ours.scores[nearest], ours.classes[nearest]) == (
        pytest.approx(float(theirs.conf[0]), rel=1e-3),
        theirs.cls[0],
    )


def test_an_export_that_does_not_say_that_it_lists_boxes_is_read_alike(tmp_path):
    import onnx

    path = tmp_path / exported(tmp_path, "yolov10n.yaml", nms=False)[1]
    model = onnx.load(path)
    assert [side.dim_value for side in model.graph.output[0].type.tensor_type.shape.dim] == [1, 300, 6]
    picture = ground((160, 160))
    stated = Detector(path).detect(picture, 1e-5)
    onnx.helper.set_model_props(model, {each.key: each.value for each in model.metadata_props if each.key != "end2end"})
    onnx.save(model, path)
    assert len(stated) > 0
    assert Detector(path).detect(picture, 1e-5).corners.tolist() == stated.corners.tolist()


def test_a_direct_ml_session_is_run_by_one_thread_at_a_time(monkeypatch):
    running = []
    at_once = []

    class DirectMl(onnxruntime.InferenceSession):
        def get_providers(self):
            return ["DmlExecutionProvider"]

        def run(self, *arguments):
            running.append(1)
            time.sleep(0.02)
            at_once.append(len(running))
            running.pop()
            return super().run(*arguments)

    monkeypatch.setattr(onnxruntime, "InferenceSession", DirectMl)
    detector = PHOTOS.detector()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: detector.detect(ground((64, 64)), 0.5), range(4)))
    assert at_once == [1, 1, 1, 1]


def test_a_file_that_is_no_detector_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(PHOTOS.shipped.read_bytes()[:1000])
    with pytest.raises(InputError, match="not a usable ONNX model"):
        Detector(tmp_path / "cut.onnx")
    with pytest.raises(InputError, match="its task is segment"):
        Detector(tmp_path / exported(tmp_path, "yolo11n-seg.yaml")[1])


def test_the_shipped_models_leave_room_in_a_zip_of_25_mb():
    assert sum(len(zlib.compress(path.read_bytes(), 1)) for path in PHOTOS.shipped.parent.glob("*.onnx")) < 22_500_000


def test_the_shipped_model_says_what_it_is():
    card = PHOTOS.detector().card
    assert card.classes == list(card.sizes) == ["PFM-1", "AP mine", "AT mine", "submunition", "projectile"]
    assert (card.sizes["PFM-1"].shortest_m, card.sizes["AT mine"].shortest_m) == (0.12, 0.32)
    assert card.held_out["verdict"].startswith("Out-of-sample")
    assert not set(card.held_out["sites"]) & {site for run in card.training for site in run["sites"]}
    assert "Binghamton" in card.training[-1]["credit"]


def test_an_older_card_gives_its_one_length_to_every_class():
    stored = {"format": 1, "classes": ["a", "b"], "object_m": 0.3, "min_px": 20}
    assert Card.from_json(json.dumps(stored), "a.onnx").sizes["b"].coarsest_m == 0.015


@pytest.mark.parametrize(
    ("held_out", "tested_on"),
    [
        ({}, "nothing"),
        ({"verdict": "Out-of-sample: other photos of the same place would go unnoticed."}, "real"),
        (
            {"verdict": "They are renders, and say little about real ground."},
            "renders",
        ),
    ],
)
def test_a_card_of_format_2_says_what_it_was_tested_on(held_out, tested_on):
    card = Card.from_json(
        json.dumps({"format": 2, "classes": ["a"], "sensor": "sonar", "held_out": held_out}), "a.onnx"
    )
    assert (card.tested_on, card.sensor) == (tested_on, "sonar")
    assert Card.from_json(card.to_json(), "b.onnx") == card


def test_a_run_records_what_it_sought():
    sought = {each["class"]: each for each in Model.at(None, PHOTOS).record(0.3)["sought"]}
    assert sought["PFM-1"]["tested_on"] == "real"
    assert sought["PFM-1"]["recall"] == PHOTOS.detector().card.held_out["recall"] > 0.8
    assert sought["AT mine"] == {"class": "AT mine", "recall": None, "tested_on": "renders"}
