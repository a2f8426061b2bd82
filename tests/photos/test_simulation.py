import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.errors import InputError
from holomine_engine.files.images import read_rgb
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.simulation import user_shapes
from holomine_engine.photos.simulation.ground import read_ground, real_ground
from holomine_engine.photos.simulation.mines import at_mine
from holomine_engine.photos.simulation.ordnance import SHIPPED_CLASSES
from holomine_engine.photos.simulation.painting import Finish, paint
from holomine_engine.photos.simulation.projection import Light, random_light
from holomine_engine.photos.simulation.scene import Props, Scene, box_and_cover
from holomine_engine.photos.simulation.solids import assemble, drum, lathe
from holomine_engine.work.progress import Progress
from scenes import ground


def simulate(out, **options):
    run_job("simulate-photos", {"out": out, "count": 4, **options})
    return read_dataset(out, None, Progress())


def extent_mm(ordnance, seed):
    points = ordnance.shape(np.random.default_rng(seed)).points
    return np.ptp(np.quantile(points, [0.002, 0.998], axis=0), axis=0) * 10 * ordnance.length_m


@pytest.mark.parametrize(
    ("name", "true_mm"),
    [("PFM-1", (120, 60, 20)), ("AP mine", (120, 120, 53)), ("AT mine", (320, 320, 128))],
)
def test_a_mine_has_its_true_proportions(name, true_mm):
    [ordnance] = [each for each in SHIPPED_CLASSES if each.name == name]
    assert np.mean([extent_mm(ordnance, seed) for seed in range(8)], axis=0) == pytest.approx(true_mm, rel=0.12)


def painted(solid, light, sunk=0.0):
    canvas = np.full((300, 300, 3), 0.5, np.float32)
    stamp = paint(canvas, solid, (150, 150), 70, Finish(np.full((4, 3), 0.9)), light, np.random.default_rng(0), sunk)
    return canvas, stamp


def ball():
    angles = np.linspace(0, np.pi, 40)
    rng = np.random.default_rng(0)
    return assemble([lathe(list(zip(50 * np.sin(angles), 50 * np.cos(angles), strict=True)), rng)], rng)


def test_a_slanting_view_shows_an_objects_side():
    rng = np.random.default_rng(0)
    tin = assemble([drum(50, 0, 50, rng)], rng)
    above, slanting = (painted(tin, Light((0, 0, 1), 0, 1, slant))[1].shape.sum() for slant in (0, np.pi / 4))
    # The top shrinks by the cosine, and the wall appears as a rectangle of the diameter by the height.
    assert above == pytest.approx(np.pi * 35**2, rel=0.12)
    assert slanting == pytest.approx((np.pi * 35**2 + 70 * 35) * np.sqrt(0.5), rel=0.12)


def test_a_shadow_falls_away_from_the_sun_by_the_height_over_its_slope():
    canvas, _ = painted(ball(), Light((np.sqrt(0.5), 0, np.sqrt(0.5)), 0.85, 1))
    # The ball's centre is one radius up, and its shadow is an ellipse of that radius times the root of two.
    assert np.flatnonzero(canvas[150, :, 0] < 0.35).min() == pytest.approx(150 - 35 - 35 * np.sqrt(2), abs=10)


def test_only_the_part_above_ground_is_painted():
    whole, cap = (painted(ball(), Light((0, 0, 1), 0, 1), sunk)[1].shape.sum() for sunk in (0, 0.85))
    assert cap / whole == pytest.approx(1 - 0.7**2, abs=0.08)


def test_a_box_fits_its_object_and_cover_is_what_hides_it():
    rng = np.random.default_rng(0)
    covers = {True: [], False: []}
    props = Props(0, 3)
    for covered in [True, False] * 40:
        scene = Scene(np.zeros((200, 200, 3), np.float32), 60, random_light(rng), props, rng)
        box, cover = box_and_cover(scene.add_target((90, 110), covered))
        covers[covered].append(cover)
        if not covered:
            lit = np.argwhere(scene.canvas.max(axis=2) > 0.02)[:, ::-1]
            assert box == pytest.approx([*lit.min(axis=0), *lit.max(axis=0) + 1], abs=3)
    assert max(covers[False]) == 0
    assert 0.05 < np.mean(covers[True]) < 0.5


def test_all_five_classes_are_rendered_at_their_true_scale(tmp_path):
    made = simulate(tmp_path / "all", count=5)
    lengths_cm = {
        sample.classes[0]: np.quantile(np.ptp(sample.boxes.reshape(-1, 2, 2), axis=1).max(axis=1), 0.8) * sample.gsd_cm
        for sample in made.samples
        if sample.classes
    }
    assert 30 < lengths_cm.pop("projectile") < 95
    assert lengths_cm == pytest.approx({"PFM-1": 12, "AP mine": 12, "AT mine": 32, "submunition": 26}, rel=0.25)
    assert simulate(tmp_path / "one", count=2, class_name="at mine").sizes["at mine"].shortest_m == 0.32


def test_plants_on_bare_soil_are_cut_out():
    picture = np.full((200, 200, 3), (120, 100, 80), np.uint8)
    picture[50:90, 60:80] = (70, 140, 50)
    [(pixels, mask)] = user_shapes.plants_in(picture)
    assert mask.sum() == pytest.approx(800, rel=0.2)
    assert np.median(pixels[mask], axis=0).tolist() == [70, 140, 50]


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
    import trimesh

    trimesh.creation.box((0.02, 0.05, 0.2)).export(tmp_path / "bar.stl")
    solid = user_shapes.from_mesh(tmp_path / "bar.stl", np.random.default_rng(0))
    assert np.ptp(solid.points, axis=0) == pytest.approx((100, 25, 10), abs=1)
    made = simulate(tmp_path / "set", mesh=tmp_path / "bar.stl", class_name="fuze", object_size=20)
    assert ({name for sample in made.samples for name in sample.classes}, made.sizes["fuze"].longest_m) == (
        {"fuze"},
        0.2,
    )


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


def test_an_overgrown_object_shows_the_ground_where_it_counts_as_hidden():
    bare = ground((120, 120)).astype(np.float32) / 255
    canvas = bare.copy()
    rng = np.random.default_rng(0)
    finish = Finish(np.tile(np.float32([1, 0, 1]), (4, 1)))
    stamp = paint(canvas, at_mine(rng), (60, 60), 60, finish, Light((0, 0, 1), 0, 1), rng, overgrown=1)
    hidden = (stamp.shape > 0.99) & (stamp.showing == 0)
    assert 0.05 < hidden.sum() / stamp.shape.sum() < 0.6
    assert canvas[stamp.window][hidden] == pytest.approx(bare[stamp.window][hidden], abs=1e-5)
