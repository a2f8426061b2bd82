import json
import re
import shutil
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.holograms.dataset import FusedSet
from holomine_engine.holograms.outlines import mask_of

SPLITS = ("mine", "kind", "object", "strict")


@pytest.fixture(scope="module")
def fused(library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark") / "fused"
    holomine.fuse_holograms(library, randomise=True, move=True, out=folder)
    return folder


def scored(fused, tmp_path, entries, split="strict", **options):
    (tmp_path / "p.json").write_text(json.dumps(entries))
    return holomine.score_holograms(fused, predictions=tmp_path / "p.json", split=split, **options)


def with_objects(fused, split):
    return [sample for sample in FusedSet(fused).split(split)[1] if sample.object]


@pytest.mark.parametrize("split", SPLITS)
def test_each_split_holds_out_what_it_says(fused, split):
    parts = [[sample for sample in part if sample.object] for part in FusedSet(fused).split(split)]
    scans, objects, patches = (
        [set(map(key, part)) for part in parts]
        for key in (
            lambda sample: sample.name.split("+")[0],
            lambda sample: sample.object,
            lambda sample: sample.name.split("+")[1].split("_")[0],
        )
    )
    assert all(scans)
    assert not scans[0] & scans[1]
    assert objects[0] == objects[1] if split == "object" else not objects[0] & objects[1]
    assert not patches[0] & patches[1] if split == "strict" else patches[0] == patches[1]
    assert all({sample.kind == "mine" for sample in part} == {True, False} for part in parts)


def test_a_small_set_and_a_set_of_format_1_have_the_same_splits(library, fused, tmp_path):
    holomine.fuse_holograms(library, count=50, seed=3, out=tmp_path / "small")
    old = shutil.copytree(fused, tmp_path / "old")
    coco = json.loads((old / "annotations.json").read_text())
    coco["info"]["format"] = 1
    for image in coco["images"]:
        del image["splits"]
    (old / "annotations.json").write_text(json.dumps(coco))
    for split in SPLITS:
        whole, small, migrated = (
            [{sample.name for sample in part} for part in FusedSet(folder).split(split)]
            for folder in (fused, tmp_path / "small", old)
        )
        assert migrated == whole
        assert small[0] <= whole[0]
        assert small[1] <= whole[1]


def test_the_truth_scores_1_as_our_entries_and_nearly_so_as_cocos_own(fused, tmp_path):
    entries = [
        each.prediction(each.object.upper(), p_mine=each.kind == "mine", box=each.box, mask=each.mask)
        for each in with_objects(fused, "object")
    ]
    result = scored(fused, tmp_path, entries, "object", out=tmp_path / "report.html")
    assert astuple(result.scores) == pytest.approx([1] * 8)
    assert (result.guessing.mine, result.guessing.auc, result.guessing.object) == pytest.approx((0.5, 0.5, 1 / 6))
    assert "clay-holes" in (tmp_path / "report.html").read_text()

    result = scored(fused, tmp_path, json.loads((fused / "annotations.json").read_text())["annotations"])
    assert (result.scores.kind, result.scores.box_ap50, result.scores.object) == (1, 1, None)
    assert result.scores.mask_iou > 0.95
    assert "not in this split's test part" in result.warnings[0]


def test_figures_follow_from_counting_and_geometry(fused, tmp_path):
    samples = with_objects(fused, "strict")
    # Half get no answer. The others get a box shifted by a fifth of its width, which has an IoU of 4 / 6.
    entries = [each.prediction("mine", box=np.add(each.box, [each.box[2] / 5, 0, 0, 0])) for each in samples[::2]]
    result = scored(fused, tmp_path, entries)
    assert (result.samples, result.missing) == (len(samples), len(samples) / 2)
    assert result.scores.mine == sum(each.kind == "mine" for each in samples[::2]) / len(samples)
    assert (result.scores.box_iou, result.scores.box_ap50) == pytest.approx((1 / 3, 51 / 101))
    assert (result.scores.auc, result.scores.mask_iou) == (None, None)

    # A surer box on bare soil comes before every true one, so it lowers the precision.
    bare = [each for each in FusedSet(fused).split("strict")[1] if not each.object]
    false_alarms = [each.prediction(box=[1, 1, 9, 9], score=2) for each in bare]
    precision = len(entries) / (len(entries) + len(bare))
    assert scored(fused, tmp_path, entries + false_alarms).scores.box_ap50 == pytest.approx(precision * 51 / 101)


@pytest.mark.parametrize("split", SPLITS)
def test_no_fixed_answer_beats_guessing(fused, tmp_path, split):
    samples = with_objects(fused, split)
    kinds = {each.kind for each in samples}
    results = [scored(fused, tmp_path, [each.prediction(kind) for each in samples], split) for kind in kinds]
    assert results[0].guessing.mine == max(each.scores.mine for each in results)
    assert results[0].guessing.kind == max(each.scores.kind for each in results)


def test_a_compressed_mask_is_read_as_pycocotools_wrote_it():
    rows, columns = np.indices((30, 36))
    disc = np.hypot(rows - 12, columns - 20) < 7
    assert (mask_of({"size": [30, 36], "counts": "]=7f02N2N2O000000000001N2N2NV8"}, (30, 36)) == disc).all()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"image_id": 10**6, "class": "mine"}, "no sample with the image_id"),
        ({"image_id": 1, "label": "mine"}, "none of class"),
        ({"image_id": 1, "class": "tank"}, "its class tank"),
        ({"image_id": 1, "category_id": 0}, "its class 0"),
        ({"image_id": 1, "class": "mine", "box": [1, 2, 3, 4]}, "must be called bbox"),
        ({"image_id": 1, "p_mine": 70}, "from 0 to 1"),
        ({"image_id": 1, "p_mine": float("nan")}, "must be a number"),
        ({"image_id": 1, "bbox": [1, 2, 3]}, "left, top, width and height"),
        ({"image_id": 1, "segmentation": {"size": [36, 30], "counts": [1080]}}, "30 rows and 36 columns"),
        ({"image_id": [1], "class": "mine"}, "not in the form"),
    ],
)
def test_a_faulty_entry_is_named(fused, tmp_path, entry, cause):
    with pytest.raises(InputError, match=f"entry 2: .*{cause}"):
        scored(fused, tmp_path, [{"image_id": 1, "class": "other"}, entry])


def test_the_manuals_examples_score_a_model_on_each_split(fused, tmp_path, monkeypatch, capsys):
    shutil.copytree(fused, tmp_path / "fused")
    monkeypatch.chdir(tmp_path)
    for page in ("holograms.md", "hologram-benchmark.md"):
        manual = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
        for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
            exec(example, {})
    assert re.findall(r"Split '(\w+)'", capsys.readouterr().out) == list(SPLITS)
