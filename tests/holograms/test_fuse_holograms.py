import json

import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.holograms.dataset import FusedSet
from holomine_engine.holograms.depth import strongest_echo
from holomine_engine.holograms.focusing import wavenumber
from holomine_engine.holograms.fusion import moved
from holomine_engine.jobs.api import run_job
from radar import bands, hologram


def fuse(library, out, **options):
    return run_job("fuse-holograms", {"scans": library, "out": out, **options})


def scan(library, name):
    return bands(library / f"{name}.tif")[0]


def test_every_object_is_in_every_soil_and_samples_are_made_on_demand(library, tmp_path):
    fuse(library, tmp_path)
    samples = {sample.name: sample for sample in FusedSet(tmp_path)}
    assert len(samples) == (18 + 1) * 24
    assert sorted(path.name for path in tmp_path.iterdir()) == ["annotations.json", "sources.npz"]
    mine, bare = samples["in_bas_01_B+3_115"], samples["bare+3_115"]
    assert mine.field == pytest.approx((scan(library, "in_bas_01_B") + 6 * scan(library, "3_115")) / 7, rel=1e-5)
    assert (mine.object, mine.kind, mine.depth_cm) == ("pmn4", "mine", [4, 8.6])
    assert mine.box == pytest.approx([14.5 - 9.5, 16.5 - 9.5, 19, 19], abs=1)
    assert mine.mask.sum() == pytest.approx(np.pi * 9.5**2, rel=0.05)
    assert np.flatnonzero(mine.volume_mask().any(axis=(1, 2))).tolist() == list(range(8, 18))
    assert (bare.field == scan(library, "3_115")).all()
    assert (bare.object, bare.mask.any(), bare.volume_mask().any()) == (None, False, False)


def test_written_samples_match_their_coco_annotations(library, tmp_path):
    fuse(library, tmp_path, alpha=0.3, count=12, write="3d", move=True, randomise=True)
    coco, samples = json.loads((tmp_path / "annotations.json").read_text()), FusedSet(tmp_path)
    assert len(coco["images"]) == 12
    for label in coco["annotations"]:
        sample, image = samples[label["image_id"] - 1], coco["images"][label["image_id"] - 1]
        assert (bands(tmp_path / image["file_name"])[0] == sample.field).all()
        outline = shapely.Polygon(np.reshape(label["segmentation"], (-1, 2)))
        inside = shapely.contains_xy(outline, *(np.indices(sample.mask.shape)[::-1] + 0.5))
        assert (inside != sample.mask).sum() < 0.1 * sample.mask.sum() + 3
        with np.load(tmp_path / "volumes" / f"{sample.name}.npz") as volume:
            assert volume["amplitude"].shape == volume["mask"].shape == (41, 30, 36)


def test_a_moved_echo_goes_where_its_label_goes():
    field = 100 + hologram(point=(0.1, 0.13, 0.05), power=4)
    (shifted,) = moved(field[None], np.zeros(field.shape), np.array([[14, -6]]))
    echo = strongest_echo(shifted, wavenumber(1.9, 1))
    assert (echo.x_m, echo.y_m) == pytest.approx((0.17, 0.1), abs=0.002)


def test_alpha_is_fitted_to_a_buried_scan_that_is_out_of_line_and_of_phase(library, tmp_path):
    in_air, soil = np.roll(scan(library, "in_bas_02_A"), (2, -1), (0, 1)), np.roll(scan(library, "1_25"), 3, 1)
    np.save(tmp_path / "buried.npy", 1.3 * (0.22j * in_air - 0.78 * soil))
    options = {"buried": tmp_path / "buried.npy", "buried_object": "in_bas_02_A", "count": 1}
    assert fuse(library, tmp_path / "a", buried_soil="1_25", **options).figures["alpha"] == pytest.approx(
        0.22, abs=0.005
    )
    np.save(tmp_path / "buried.npy", np.random.default_rng(0).normal(size=(30, 36, 2)) @ (1, 1j))
    with pytest.raises(InputError, match="No mixture"):
        fuse(library, tmp_path / "b", buried_soil="1_25", **options)


def test_alpha_is_refused_for_a_scan_of_bare_soil(library, tmp_path):
    other_day = scan(library, "1_25") + 0.4 * scan(library, "1_205")
    np.save(tmp_path / "bare.npy", other_day)
    with pytest.raises(InputError, match="no better than soil alone"):
        fuse(library, tmp_path / "a", buried=tmp_path / "bare.npy", buried_object="in_bas_02_A", buried_soil="1_25")


def test_the_users_own_objects_name_and_size_the_labels(library, tmp_path):
    lines = ["ID;Name;Class;Length mm;Width mm;Height mm", "1;POM-2;Mine;100;40;60", "2;pmn1;mine;;;"]
    (tmp_path / "objects.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="shows an object that is not listed"):
        fuse(library, tmp_path / "set", objects=tmp_path / "objects.csv")
    (tmp_path / "objects.csv").write_text("\n".join(lines + [f"{number};none;empty;;;" for number in (3, 8, 9, 11)]))
    fuse(library, tmp_path / "set", objects=tmp_path / "objects.csv")
    sizes = {sample.name[:11]: (sample.object, sample.box[2:]) for sample in FusedSet(tmp_path / "set") if sample.box}
    assert [sizes[f"in_bas_01_{heading}"] for heading in "AB"] == [("POM-2", [8, 20]), ("POM-2", [20, 8])]
    assert len(sizes) == 6
