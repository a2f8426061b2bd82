import json

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.errors import InputError
from holomine_engine.files.images import read_rgb
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.simulation import shapes, user_shapes
from holomine_engine.photos.simulation.ground import read_ground, real_ground
from holomine_engine.photos.simulation.painting import random_light
from holomine_engine.photos.simulation.scene import Scene, box_and_cover, make_props
from holomine_engine.work.progress import Progress
from scenes import ground


def simulate(out, **options):
    run_job("simulate-photos", {"out": out, "count": 4, **options})
    return read_dataset(out, None, Progress())


def test_the_mine_has_a_pfm1s_proportions():
    layers = np.array([shapes.pfm1(np.random.default_rng(seed)).layers for seed in range(20)])
    solid, to_mm = layers[..., 0] > 0.5, 120 / shapes.LENGTH_PX
    length, breadth = (solid.any(axis=axis).sum(axis=1).mean() * to_mm for axis in (1, 2))
    assert (length, breadth, layers[..., 1].max(axis=(1, 2)).mean() * to_mm) == pytest.approx((120, 60, 20), rel=0.1)


def test_a_box_fits_its_object_and_cover_is_what_hides_it():
    rng, covers = np.random.default_rng(0), {True: [], False: []}
    props = make_props(rng, 5)
    for covered in [True, False] * 20:
        scene = Scene(np.zeros((200, 200, 3), np.float32), 60, random_light(rng), props, rng)
        box, cover = box_and_cover(scene.add_target((90, 110), covered))
        covers[covered].append(cover)
        if not covered:
            lit = np.argwhere(scene.canvas.max(axis=2) > 0.3 * np.median(scene.canvas.max(axis=2)[105:115, 85:95]))[
                :, ::-1
            ]
            assert box == pytest.approx([*lit.min(axis=0), *lit.max(axis=0) + 1], abs=3)
    assert max(covers[False]) == 0
    assert 0.1 < np.mean(covers[True]) < 0.5


def test_a_seed_gives_one_data_set(tmp_path):
    first, again, other = (
        simulate(tmp_path / name, seed=seed).samples for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert [sample.path.read_bytes() for sample in first] == [sample.path.read_bytes() for sample in again]
    assert first[0].path.read_bytes() != other[0].path.read_bytes()
    assert json.loads((tmp_path / "a/holomine.json").read_text())["format"] == 1
    with pytest.raises(InputError, match="not empty"):
        simulate(tmp_path / "a")


def test_labelled_objects_in_the_users_ground_are_never_used_as_background(tmp_path):
    picture = ground()
    picture[280:320, 380:420] = (255, 0, 255)
    Image.fromarray(picture).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text(f"0 0.5 0.5 0.05 {40 / 600}")
    rng = np.random.default_rng(0)
    photos = read_ground(tmp_path, rng)
    assert max(real_ground(photos, 200, rng)[..., 2].max() for _ in range(100)) < 0.8


def test_a_mesh_lies_on_its_broad_side_whatever_its_axes(tmp_path):
    trimesh.creation.box((0.02, 0.05, 0.2)).export(tmp_path / "bar.stl")
    solid = np.array(
        [
            shape.layers[..., 0] > 0.5
            for shape in user_shapes.from_mesh(tmp_path / "bar.stl", np.random.default_rng(0), 8)
        ]
    )
    assert (solid.any(axis=2).sum(axis=1) / solid.any(axis=1).sum(axis=1)).mean() == pytest.approx(0.26, abs=0.04)
    made = simulate(tmp_path / "set", mesh=tmp_path / "bar.stl", class_name="fuze", object_size=20)
    assert ({name for sample in made.samples for name in sample.classes}, made.object_m) == ({"fuze"}, 0.2)


def test_cutouts_keep_their_colour(tmp_path):
    cutout = Image.new("RGBA", (300, 200))
    ImageDraw.Draw(cutout).ellipse((50, 20, 250, 180), (20, 30, 230, 255))
    (tmp_path / "cutouts").mkdir()
    cutout.save(tmp_path / "cutouts/a.png")
    samples = simulate(tmp_path / "set", cutouts=tmp_path / "cutouts", class_name="lid", object_size=10).samples
    centres = [
        read_rgb(sample.path)[int(box[1::2].mean()), int(box[::2].mean())] for sample in samples for box in sample.boxes
    ]
    red, _, blue = np.median(centres, axis=0)
    assert blue > red + 80
    cutout.convert("RGB").save(tmp_path / "cutouts/a.png")
    with pytest.raises(InputError, match="transparent background"):
        simulate(tmp_path / "other", cutouts=tmp_path / "cutouts", class_name="lid", object_size=10)
