import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from holomine_engine.detection.card import METADATA_KEY, Card
from holomine_engine.detection.model import Detector
from holomine_engine.detection.training import loop, model_file
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.search import search
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.progress import Progress
from scenes import ground, with_mines

OBJECT = "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """A Pascal VOC set of white discs and black crosses, at three sites."""
    folder, rng = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for number in range(12):
        picture, objects = ground((200, 200), number), []
        for x, y in (np.array([(50, 50), (150, 50), (50, 150), (150, 150)]) + rng.integers(-25, 25, (4, 2))).tolist():
            if disc := rng.random() < 0.5:
                cv2.circle(picture, (x, y), 12, (250, 250, 250), -1)
            else:
                cv2.drawMarker(picture, (x, y), (10, 10, 10), cv2.MARKER_CROSS, 20, 4)
            objects.append(OBJECT.format("disc" if disc else "cross", x - 12, y - 12, x + 12, y + 12))
        (site := folder / "abc"[number % 3]).mkdir(exist_ok=True)
        Image.fromarray(picture).save(site / f"{number}.png")
        (site / f"{number}.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")
    return folder


def train(data, out, progress=None, **options):
    return run_job("train-detector", {"data": data, "out": out, "steps": 3, "judge_steps": 0, **options}, progress)


def test_new_classes_are_learnt_from_scratch_and_tested_on_a_whole_site(shapes, tmp_path):
    result = train(shapes, tmp_path / "m.onnx", start="scratch", steps=150, judge_steps=4, hold_out="c")
    card = Detector(tmp_path / "m.onnx").card
    assert (card.classes, list(card.training[0]["sites"])) == (["cross", "disc"], ["a", "b"])
    assert min(result.figures["recall"], result.figures["precision"]) > 0.7
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]
    for site, is_new in (("a", False), ("c", True)):
        values = {"data": shapes / site, "model": tmp_path / "m.onnx", "out": tmp_path / "r.html"}
        assert run_job("evaluate-detector", values).figures["out_of_sample"] is is_new


def test_a_copy_of_a_held_out_image_is_not_trained_on(shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data")
    Image.open(data / "c/2.png").transpose(Image.Transpose.ROTATE_90).save(data / "a/copy.jpg")
    result = train(data, tmp_path / "m.onnx", start="scratch", hold_out="c")
    assert Detector(tmp_path / "m.onnx").card.training[0]["sites"]["a"]["images"] == 4
    assert any("1 training images were copies" in line for line in result.summary)


def test_a_damaged_image_is_named(shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data")
    (data / "a/0.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"0\.png is damaged"):
        train(data, tmp_path / "m.onnx", start="scratch")


def test_one_site_sets_its_threshold_but_gives_no_figures(shapes, tmp_path):
    result = train(shapes / "a", tmp_path / "m.onnx", start="scratch")
    card = Detector(tmp_path / "m.onnx").card
    assert "nothing was held out" in result.warnings[0]
    assert card.held_out == {}
    # After three steps it finds nothing, so the images set aside ask for the lowest threshold that is allowed.
    assert (card.threshold, card.training[0]["sites"]["a"]["images"]) == (0.1, 3)


@pytest.mark.parametrize("stop_at", ["step 3 of 5", "step 2 of 4"])
def test_a_stopped_run_resumes_and_ends_as_an_unbroken_one(shapes, tmp_path, monkeypatch, stop_at):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    options, events = {"start": "scratch", "steps": 5, "judge_steps": 4}, []

    def stop(event):
        if stop_at in event["text"]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(shapes, tmp_path / "stopped.onnx", Progress(stop), **options)
    train(shapes, tmp_path / "stopped.onnx", Progress(events.append), **options)
    train(shapes, tmp_path / "whole.onnx", **options)
    assert f"Resuming at {stop_at}." in [event["text"] for event in events]
    for resumed, whole in zip(
        *(model_file.unpack(tmp_path / f"{name}.onnx") for name in ("stopped", "whole")), strict=True
    ):
        assert all(np.allclose(resumed[name], whole[name], atol=1e-3) for name in whole)


def test_continuing_from_the_shipped_model_keeps_what_it_knew(tmp_path):
    for seed in (1, 2):
        run_job("simulate-photos", {"count": 4, "seed": seed, "out": tmp_path / f"data/{seed}"})
    train(tmp_path / "data", tmp_path / "m.onnx", steps=5, judge_steps=5)
    before, after = PHOTOS.detector(), Detector(tmp_path / "m.onnx")
    found = search(after, with_mines(ground(), [(300, 200)]), (32, 32), 0.5)
    assert found.centres == pytest.approx(np.array([[300, 200]]), abs=4)
    assert after.card.training[:-1] == before.card.training
    assert (after.card.sizes["PFM-1"].shortest_m, after.card.training[-1]["start_sha256"]) == (0.12, before.sha256)


def test_training_starts_from_the_imagenet_backbone(shapes, tmp_path):
    import timm

    from holomine_engine.photos.training.judge import BACKBONE

    try:
        stem = timm.create_model(BACKBONE, pretrained=True).conv1.weight.detach()
    except Exception as error:
        pytest.skip(f"the backbone cannot be downloaded: {error}")
    train(shapes, tmp_path / "m.onnx", start="backbone", judge_steps=2)
    assert np.allclose(model_file.unpack(tmp_path / "m.onnx")[1]["trunk.0.weight"], stem, atol=0.02)


def test_a_scout_of_release_0_2_0_goes_on_learning(shapes, tmp_path):
    from holomine_engine.detection.training.network import build

    PHOTOS.recipe()
    stages = [[-1, 1, "MobileNetStages", []], [0, 1, "Index", [64, 0]], [0, 1, "Index", [96, 1]]]
    scout = build({"reg_max": 1, "backbone": stages, "head": [[[1], 1, "Detect", ["nc"]]]}, 2)
    card = Card(["cross", "disc"], object_px=24, architecture=scout.yaml)
    (tmp_path / "old.onnx").write_bytes(model_file.pack(scout, None, card))
    train(shapes, tmp_path / "m.onnx", weights=tmp_path / "old.onnx")
    before, after = (model_file.unpack(tmp_path / name)[0]["model.0.fine.0.weight"] for name in ("old.onnx", "m.onnx"))
    assert 0 < abs(after - before).max() < 0.01
    assert Detector(tmp_path / "m.onnx").card.tile_px == PHOTOS.detector().card.tile_px


def test_a_step_of_muon_moves_weak_directions_as_far_as_strong_ones():
    import torch

    from holomine_engine.detection.training.muon import Muon

    kernel = torch.nn.Parameter(torch.zeros(4, 25, 1, 1))
    kernel.grad = (torch.eye(4, 25) * torch.tensor([30.0, 10, 3, 1])[:, None])[..., None, None]
    Muon([kernel], 1.0, 0.0).step()
    assert kernel.detach().flatten(1).diag().tolist() == pytest.approx([-1] * 4, abs=0.35)


def test_a_tuned_describer_is_written_as_torch_runs_it():
    import torch

    from holomine_engine.detection.model import open_session
    from holomine_engine.photos.training import describer, tuning

    torch.manual_seed(0)
    tuner = tuning.Tuning(tuning.Describer(pretrained=False), 2)
    with torch.no_grad():
        tuner.describer.backbone.norm.bias += 1
    tuned = tuner.tuned()
    assert tuned.backbone.norm.bias.mean().item() == pytest.approx(0.5)
    crops = np.stack([ground((84, 84), seed) for seed in range(4)])
    pictures = cv2.dnn.blobFromImages(list(crops), 1 / 255)
    (features,) = open_session(describer.as_onnx(tuned, crops), []).run(None, {"images": pictures})
    assert features == pytest.approx(tuned(torch.from_numpy(pictures)).numpy(), abs=0.05)


def test_training_starts_from_the_users_own_ultralytics_weights(shapes, tmp_path):
    from ultralytics import YOLO

    own = YOLO("yolo11n.yaml")
    own.save(tmp_path / "own.pt")
    train(shapes, tmp_path / "m.onnx", weights=tmp_path / "own.pt", steps=2, judge_steps=None)
    weights = model_file.unpack(tmp_path / "m.onnx")[0]
    assert np.allclose(weights["model.0.conv.weight"], own.model.state_dict()["model.0.conv.weight"], atol=0.01)


def test_weights_that_would_run_code_are_refused(shapes, tmp_path):
    import torch

    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"model": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(InputError, match=r"trap\.pt"):
        train(shapes, tmp_path / "m.onnx", weights=tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def test_a_model_of_a_newer_format_is_refused(tmp_path):
    import onnx

    model = onnx.load(PHOTOS.shipped)
    onnx.helper.set_model_props(model, {METADATA_KEY: '{"format": 99}'})
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(InputError, match="newer HoloMine"):
        Detector(tmp_path / "m.onnx")
