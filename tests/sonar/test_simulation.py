import csv
import json

import numpy as np
import pytest
import pyxtf
from PIL import Image

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.sonar.simulation import library, meshes
from holomine_engine.sonar.simulation.receiver import Receiver
from holomine_engine.sonar.simulation.seabed import relief_of
from holomine_engine.sonar.simulation.tracing import Body, SideView, trace
from holomine_engine.work.progress import Progress

VIEW = SideView(altitude_m=4, near_m=8, pixel_m=0.04, ping_m=0.04, shape=(120, 400))


def traced(bodies=(), relief=None, view=VIEW):
    flat = np.zeros((view.shape[0], len(view.ground_m)), np.float32)
    return trace(view, flat if relief is None else flat + relief(view.ground_m), flat + 1, list(bodies))


@pytest.mark.parametrize(("range_m", "height"), [(10, 0.3), (14, 0.8), (19, 0.5)])
def test_a_boxs_echo_and_shadow_lie_where_similar_triangles_put_them(range_m, height):
    echoes = traced([Body(meshes.box(0.6, 1, height) + np.array([range_m, 2, 0]), 1)])
    shadow = 8 + 0.04 * np.flatnonzero(echoes.seabed[50] < 0.5)
    assert (shadow[0], shadow[-1] + 0.04) == pytest.approx(
        (range_m - 0.3, (range_m + 0.3) * 4 / (4 - height)), abs=0.05
    )
    assert np.flatnonzero(echoes.seabed.min(axis=1) < 0.5)[[0, -1]] * 0.04 == pytest.approx((1.5, 2.46), abs=0.05)
    # The top of the near face is the nearest point, and is drawn nearer than its foot.
    nearest = np.sqrt((range_m - 0.3) ** 2 + (4 - height) ** 2 - 4**2)
    assert 8 + 0.04 * np.argmax(echoes.bodies[50] > 1) == pytest.approx(nearest, abs=0.06)


@pytest.mark.parametrize("kind", ["tyre", "anchor", "body", "frame"])
def test_shadows_are_those_that_embree_casts(kind):
    import trimesh

    mesh = meshes.turned(meshes.grounded(library.SMALL[kind][0](np.random.default_rng(1))), 2, 0.7)
    mesh = mesh + np.array([12, 2.4, 0])
    x, y = np.meshgrid(8.02 + 0.04 * np.arange(400), 0.02 + 0.04 * np.arange(120))
    origins = np.c_[0 * x.ravel(), y.ravel(), np.full(x.size, 4)]
    solid = trimesh.Trimesh(**trimesh.triangles.to_kwargs(mesh), process=False)
    theirs = solid.ray.intersects_any(origins, np.c_[x.ravel(), y.ravel(), 0 * x.ravel()] - origins).reshape(x.shape)
    ours = traced([Body(mesh, 1)]).seabed < 0.5
    assert (ours & theirs).sum() > 0.9 * (ours | theirs).sum()


def test_a_slope_is_as_bright_as_lamberts_law_says_and_its_relief_can_be_read_back():
    def ripples(x):
        return 0.008 * np.sin(2 * np.pi * x / 0.8)

    x = 8.02 + 0.04 * np.arange(400)
    grazing, slope = np.arctan2(4, x), np.gradient(ripples(x), x)
    amplitude = np.sqrt(traced(relief=ripples).bare)
    assert amplitude[0] == pytest.approx(np.sin(grazing + slope) / np.sin(grazing), abs=0.04)
    found = relief_of(amplitude, grazing, 0.04)[60, 40:-40]
    assert np.corrcoef(found, ripples(x)[40:-40])[0, 1] > 0.95
    assert found.std() == pytest.approx(ripples(x).std(), rel=0.3)


def test_one_look_has_rayleighs_spread():
    amplitude = Receiver((1, 1), (1, 1), 1, 0).speckled(np.ones((300, 300), np.float32), np.random.default_rng(0))
    assert amplitude.std() / amplitude.mean() == pytest.approx(np.sqrt(4 / np.pi - 1), abs=0.01)


@pytest.mark.parametrize("kind", [*library.SMALL, *library.LARGE])
def test_no_two_objects_of_a_kind_are_the_same(kind):
    make = (library.SMALL | library.LARGE)[kind][0]
    shapes = [make(np.random.default_rng(seed)) for seed in range(8)]
    assert all(np.isfinite(mesh).all() and 0.3 < meshes.extent(mesh).max() < 40 for mesh in shapes)
    assert len({mesh.tobytes() for mesh in shapes}) > 3


def simulate(out, **options):
    run_job("simulate-sonar", {"out": out, "count": 6, **options})
    facts = json.loads((out / "holomine.json").read_text())
    return read_dataset(out, None, Progress()), {kind for each in facts["images"].values() for kind in each["kinds"]}


def test_a_data_set_is_repeatable_and_its_boxes_hold_the_contrast(tmp_path):
    dataset, kinds = simulate(tmp_path / "a", kinds="Cone, cylinder, tyre", leave_out="tyre")
    simulate(tmp_path / "b", kinds="cylinder,cone")
    assert (dataset.sensor, kinds) == ("sonar", {"cone", "cylinder"})
    inside, beside = [], []
    for sample in dataset.samples:
        assert sample.path.read_bytes() == (tmp_path / "b" / sample.name).read_bytes()
        grey = np.asarray(Image.open(sample.path).convert("L"))
        for left, top, right, bottom in sample.boxes.astype(int):
            inside.append(grey[top:bottom, left:right].std())
            beside.append(np.roll(grey, 100, axis=0)[top:bottom, left:right].std())
    assert np.median(np.divide(inside, beside)) > 1.3


def test_the_users_mesh_is_traced_onto_the_users_seabed(tmp_path):
    import trimesh

    trimesh.creation.box((400, 1500, 300)).export(tmp_path / "Crate.stl")
    seabed = np.random.default_rng(0).rayleigh(60, (500, 1024)).clip(0, 255)
    seabed[:, 440:584] = 2
    (tmp_path / "ground").mkdir()
    Image.fromarray(seabed.astype(np.uint8)).save(tmp_path / "ground/a.png")
    options = {"mesh": tmp_path / "Crate.stl", "kinds": "crate", "ground": tmp_path / "ground"}
    with pytest.raises(InputError, match=r"Crate\.stl would be 1,500 m long"):
        simulate(tmp_path / "a", **options)
    dataset, kinds = simulate(tmp_path / "a", **options, object_size=150)
    assert (kinds, [len(marks) for marks in dataset.ground.values()]) == ({"crate"}, [1])


def test_an_unknown_kind_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no kind called 'tire'.*tyre"):
        simulate(tmp_path / "a", kinds="tire")


def test_pyxtf_reads_the_survey_as_lines_on_opposite_headings(survey):
    lines = [pyxtf.xtf_read(str(path))[1][pyxtf.XTFHeaderType.sonar] for path in sorted(survey.glob("*.xtf"))]
    assert [len(pings) for pings in lines] == [1000, 1000]
    assert (lines[0][0].SensorHeading - lines[1][0].SensorHeading) % 360 == pytest.approx(180, abs=2)
    assert (lines[0][0].Layback, len(list(csv.DictReader((survey / "truth.csv").read_text().splitlines())))) == (15, 8)
