"""Choosing objects and look-alikes, and laying them on the seabed."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...detection.labels import split_names
from ...detection.simulation import Rng, log_uniform, read_mesh
from ...errors import InputError
from ...files.disk import walk
from ...language import tr
from . import library
from .meshes import Mesh, dented, extent, grounded, turned
from .tracing import Body

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".glb")
OWN_LENGTH_M = (0.1, 100)
LARGE_M = 4.5
OWN_SHARE = 0.5  # Of the objects, when the user's meshes are mixed with the library's.
DARK_SHARE = 0.04  # Of the objects, which absorb sound or throw it away, and show only a shadow.


@dataclass(frozen=True)
class Catalogue:
    """The kinds to draw from, each with its maker and its weight."""

    small: dict[str, tuple[library.Maker, float]] = field(default_factory=lambda: library.SMALL)
    large: dict[str, tuple[library.Maker, float]] = field(default_factory=lambda: library.LARGE)

    def draw(self, rng: Rng, large: bool = False) -> tuple[str, Mesh]:
        kinds = self.large if large or not self.small else self.small
        weights = np.array([weight for _, weight in kinds.values()])
        kind = str(rng.choice(list(kinds), p=weights / weights.sum()))
        return kind, grounded(kinds[kind][0](rng))


def _own_mesh(path: Path, length_m: float | None) -> Mesh:
    """Lying on its broadest side."""
    mesh = np.array(read_mesh(path).triangles)
    mesh = mesh[..., np.argsort(-extent(mesh), kind="stable")]
    mesh *= length_m / extent(mesh)[0] if length_m else 1
    if not OWN_LENGTH_M[0] <= extent(mesh)[0] <= OWN_LENGTH_M[1]:
        raise InputError(
            tr(
                "{file} would be {mesh:,.4g} m long. Save it in metres, or give its length.",
                file=path.name,
                mesh=extent(mesh)[0],
            )
        )
    return mesh


def catalogue(kinds: str | None, leave_out: str | None, meshes: Path | None, length_m: float | None) -> Catalogue:
    """The kinds that the simulate-sonar job's options choose, with the user's own meshes."""
    known = library.SMALL | library.LARGE
    paths = [] if not meshes else walk(meshes) if meshes.is_dir() else [meshes]
    own = {path.stem.casefold(): _own_mesh(path, length_m) for path in paths if path.suffix.lower() in MESH_SUFFIXES}
    if meshes and not own:
        raise InputError(tr("{meshes} holds no STL, OBJ, PLY or GLB mesh.", meshes=meshes))
    small = dict(library.SMALL)
    large = dict(library.LARGE)
    for name, mesh in own.items():
        weight = sum(weight for _, weight in library.SMALL.values()) * OWN_SHARE / (1 - OWN_SHARE) / len(own)
        (large if extent(mesh)[0] > LARGE_M else small)[name] = (_constant(mesh), weight)
    wanted, unwanted = ({name.casefold() for name in split_names(text) or []} for text in (kinds, leave_out))
    if unknown := sorted((wanted | unwanted) - {*known, *own}):
        raise InputError(
            tr(
                "There is no kind called '{unknown}'. The kinds are: {kinds}.",
                unknown=unknown[0],
                kinds=", ".join([*known, *own]),
            )
        )
    if not (chosen := (wanted or {*known, *own}) - unwanted):
        raise InputError(tr("Every kind of object is left out."))
    return Catalogue(*({name: group[name] for name in group if name in chosen} for group in (small, large)))


def _constant(mesh: Mesh) -> library.Maker:
    return lambda rng: mesh


def settled(mesh: Mesh, rng: Rng) -> Mesh:
    """Turned any way, tilted, dented and partly buried."""
    size = extent(mesh)
    mesh = dented(mesh, rng, min(size) * rng.uniform(0, 0.38) ** 2, max(size) / 2)
    mesh = grounded(turned(turned(mesh, 0, rng.normal(0, 0.06)), 1, rng.normal(0, 0.03)))
    return np.asarray(turned(mesh, 2, rng.uniform(0, 2 * np.pi)) - (0, 0, size[2] * (0.05 + 0.5 * rng.random() ** 3)))


def man_made(mesh: Mesh, rng: Rng, grazing: float) -> Body:
    """Smooth things throw most sound away, the more so as it comes in low, so they are dimmer than rough ones."""
    if rng.random() < DARK_SHARE:
        return Body(mesh, grazing**2 * log_uniform(rng, 0.03, 0.4))
    diffuse = grazing**1.5 * log_uniform(rng, 2, 60)
    smooth = rng.uniform(0.8, 2.8)
    if extent(mesh).max() > LARGE_M:  # Wrecks are overgrown, and silted like the seabed.
        diffuse = grazing * log_uniform(rng, 0.5, 12)
        smooth = rng.uniform(0.6, 1.6)
    return Body(mesh, diffuse, diffuse * log_uniform(rng, 0.1, 6), rng.uniform(0, 1), smooth)


def look_alikes(rng: Rng, size_m: np.ndarray, scale: float, grazing: float) -> list[Body]:
    """Rocks, coral and fish over an area from the origin to `size_m`. Large rocks seldom lie alone."""
    bodies = []

    def add(mesh: Mesh, place: np.ndarray, brightness: float) -> None:
        diffuse = grazing**1.5 * brightness * log_uniform(rng, 0.7, 1.4)
        bodies.append(Body(mesh + np.r_[place, 0], diffuse, 0, rng.uniform(0.4, 1), rng.uniform(1, 2.2)))

    for _ in range(rng.choice(4, p=[0.35, 0.3, 0.2, 0.15])):
        middle = rng.random(2) * size_m
        usual = scale * log_uniform(rng, 0.15, 0.6)
        count = round(log_uniform(rng, 4, 40))
        brightness = log_uniform(rng, 0.7, 16)
        spread = rng.normal(0, usual * count**0.5 * rng.uniform(0.4, 1.3), (2, 2))
        for _ in range(count):
            size = min(usual * rng.lognormal(0, 0.5), 2 * scale)
            mesh = library.coral(rng, size) if rng.random() < 0.1 else library.rock(rng, size)
            add(mesh, middle + spread @ rng.normal(size=2), brightness)
    for _ in range(rng.poisson(4)):
        add(library.rock(rng, scale * log_uniform(rng, 0.12, 0.55)), rng.random(2) * size_m, log_uniform(rng, 0.5, 10))
    if rng.random() < 0.15:
        add(library.school(rng), rng.random(2) * size_m, log_uniform(rng, 1, 12))
    return bodies
