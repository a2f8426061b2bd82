"""One training picture: objects and look-alikes on a made-up seabed, or on a real one."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...detection.simulation import Rng, log_uniform, noise
from ..levelling import PIXEL_M, SEABED, seabed_level, to_grey
from .ground import Ground, pick_patch
from .meshes import extent
from .props import Catalogue, look_alikes, man_made, settled
from .receiver import Receiver, random_receiver, stray_echoes, transmission_loss_db, unsteady
from .seabed import made_seabed, marks, relief_of
from .tracing import Body, Echoes, SideView, trace

SIZE_PX = 352
LARGE_SHARE = 0.14  # Of the pictures, which are coarse and hold wrecks.
EMPTY_SHARE = 0.1
FILLED_SHARE = 0.2  # Of the hybrid pictures, in which shallow water's stray paths all but fill the shadows.
MAX_SHADOW_PX = 60  # Of a shadow in a box. A longer box would have its middle far from the object.
MARGIN_PX = 4
LEAST_SIGNAL = 70  # An object that changes the picture by less than this (chi-squared) is not labelled.


@dataclass(frozen=True)
class Render:
    """A levelled picture (SIZE_PX, SIZE_PX), with the corners (n, 4) and the kinds of the objects that show."""

    grey: np.ndarray
    boxes: np.ndarray
    kinds: list[str]
    view: SideView


def _random_view(rng: Rng, pixel_m: float) -> SideView:
    altitude = log_uniform(rng, 2, 7) * max(1, pixel_m / 0.06)
    slant = rng.random() < 0.5
    near = altitude * (rng.uniform(0.3, 1) if rng.random() < 0.2 else rng.uniform(1, 7))
    return SideView(altitude, near, pixel_m, pixel_m, (SIZE_PX, SIZE_PX), slant)


def _populate(
    view: SideView, relief: np.ndarray, kinds: Catalogue, rng: Rng, clutter: bool
) -> tuple[list[Body], list[str]]:
    """The bodies, objects first, and those objects' kinds."""
    x = view.ground_m
    large = view.pixel_m > 2 * PIXEL_M
    corner = np.array([x[0], 0])
    size_m = np.array([x[-1] - x[0], SIZE_PX * view.pixel_m])
    bodies = []
    names = []
    taken = list[np.ndarray]()
    for _ in range(0 if rng.random() < EMPTY_SHARE else rng.integers(4, 9) if large else rng.integers(9, 20)):
        kind, mesh = kinds.draw(rng, large)
        if large:  # As long as it would be in the level of the search that finds it.
            mesh = (
                mesh * view.pixel_m * rng.uniform(45, 125) / extent(mesh)[0] if kind in ("wreck", "aircraft") else mesh
            )
        else:  # Pictures of unknown scale are often coarser than they are taken to be.
            mesh = mesh * max(rng.uniform(0.62, 1.15), min(1, 0.5 / extent(mesh).max()))
        mesh = settled(mesh, rng)
        place = corner + rng.uniform((0.08, 0.04), (0.85, 0.96)) * size_m
        size = extent(mesh)
        shadow = place[0] * size[2] / max(view.altitude_m - size[2], 0.1)
        room = np.r_[place - size[:2] / 2, place + size[:2] / 2 + (shadow, 0)] + 7 * view.pixel_m * np.array(
            [-1, -1, 1, 1]
        )
        crowded = any((room[:2] < other[2:]).all() and (other[:2] < room[2:]).all() for other in taken)
        if crowded or size[2] > 0.6 * view.altitude_m or place[0] < 0.4 * view.altitude_m:
            continue
        row = int(place[1] / view.ping_m)
        column = int(np.searchsorted(x, place[0]))
        if np.ptp(relief[max(row - 8, 0) : row + 8, max(column - 30, 0) : column + 30]) > 1.2 * size[2]:
            continue  # It would be lost among the rocks.
        floor = relief[row, column]
        bodies.append(man_made(mesh + np.r_[place, floor], rng, view.altitude_m / np.hypot(view.altitude_m, place[0])))
        names.append(kind)
        taken.append(room)
    if clutter:
        grazing = view.altitude_m / np.hypot(view.altitude_m, x.mean())
        for body in look_alikes(rng, size_m, view.pixel_m / PIXEL_M, grazing):
            bodies.append(replace(body, mesh=body.mesh + np.r_[corner, 0]))
    return bodies, names


def _labels(
    echoes: Echoes, names: list[str], before: np.ndarray, after: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The boxes of the objects that can be seen, from the mean amplitudes without and with them, and the picture."""
    boxes = []
    kinds = []
    before, after, seen = (np.sqrt(cv2.blur(each.clip(0, 3), (4, 4)).clip(0)) for each in (before, after, seen))
    change = after - before
    texture = seen - change
    texture -= cv2.blur(texture, (25, 25))
    for name, box, far_side in zip(names, echoes.boxes, echoes.far_sides, strict=False):
        if not np.isfinite(box).all():
            continue
        box = np.r_[box[:2], min(box[2], far_side + MAX_SHADOW_PX), box[3]] + MARGIN_PX * np.array([-1, -1, 1, 1])
        left, top, right, bottom = box.clip(0, SIZE_PX).astype(int)
        if min(right - left, bottom - top) <= MARGIN_PX + 2:
            continue
        around = texture[max(top - 8, 0) : bottom + 8, left:right]
        signal = (change[top:bottom, left:right] ** 2).sum() / 16 / max(around.var(axis=0).mean(), 0.0008)
        if signal > LEAST_SIGNAL + around.size / 60:
            boxes.append((left, top, right, bottom))
            kinds.append(name)
    return np.array(boxes, float).reshape(-1, 4), kinds


def _simulated(kinds: Catalogue, rng: Rng) -> Render:
    large = bool(kinds.large) and (not kinds.small or rng.random() < LARGE_SHARE)
    view = _random_view(rng, log_uniform(rng, 0.09, 0.25) if large else PIXEL_M)
    receiver = random_receiver(rng)
    if large:
        receiver = replace(
            receiver, blur_px=(0.5, 0.6), grain_px=(1, 1), looks=3 * receiver.looks, floor=receiver.floor / 4
        )
    x = view.ground_m
    layers = made_seabed(rng, (SIZE_PX, len(x) // 2), view.pixel_m)
    relief, backscatter = (cv2.resize(layer, (len(x), SIZE_PX)) for layer in layers)
    bodies, names = _populate(view, relief, kinds, rng, True)
    echoes = trace(view, relief, backscatter, bodies)

    ranges = view.near_m + view.pixel_m * np.arange(SIZE_PX, dtype=np.float32)
    # Gain makes up for transmission loss, and so lifts the noise at long range.
    loss_db = transmission_loss_db(ranges * PIXEL_M / view.pixel_m)
    floor = receiver.floor * (0.7 + 0.5 * 10 ** ((loss_db - loss_db[-1]) / 10))
    gain = np.exp(rng.uniform(0, 0.2) * noise(rng, (1, SIZE_PX), 150))
    if view.slant:  # The beam's side lobes draw bands next to the first echo, and the water before it is quiet.
        past = (ranges / view.altitude_m - 1).clip(0)
        gain = gain * np.exp(np.exp(-3 * past) * rng.uniform(0, 0.7) * (0.5 + np.sin(rng.uniform(10, 25) * past**0.5)))
        floor = np.where(past > 0, floor, 0.01)
    floor = floor.astype(np.float32)
    leaked = rng.uniform(0, 0.5) ** 2 * (echoes.bare - echoes.seabed)  # By the beam's side lobes.
    before, after = (receiver.blurred(each) + floor for each in (echoes.bare, echoes.seabed + echoes.bodies + leaked))
    amplitude = receiver.speckled(after + receiver.blurred(stray_echoes(view.shape, rng)), rng)
    usual = seabed_level(amplitude)
    boxes, names = _labels(echoes, names, np.sqrt(before) / usual, np.sqrt(after) / usual, amplitude / usual)
    shown = (unsteady(amplitude, rng) * gain / usual).astype(np.float32) ** rng.uniform(0.7, 1.15)
    return Render(to_grey(shown), boxes, names, view)


def _hybrid(kinds: Catalogue, ground: list[Ground], rng: Rng) -> Render:
    """The real picture keeps its own speckle. Only what the bodies and the marks add and take away is drawn on it."""
    patch, view, known = pick_patch(ground, SIZE_PX, rng)
    real = patch.astype(np.float32) / SEABED
    x = view.ground_m
    ranges = view.near_m + view.pixel_m * (np.arange(SIZE_PX) + 0.5)
    grazing = np.arcsin((view.altitude_m / ranges).clip(0, 1)) if view.slant else np.arctan2(view.altitude_m, ranges)
    columns = view.column(np.hypot(x, view.altitude_m)).astype(int).clip(0, SIZE_PX - 1)
    relief = cv2.blur(relief_of(real, grazing, view.pixel_m)[:, columns], (3, 1))
    bodies, names = _populate(view, relief, kinds, rng, rng.random() < 0.8)
    undisturbed = trace(view, relief, np.ones_like(relief), []).bare
    dips, backscatter = (
        cv2.resize(layer, relief.shape[::-1]) for layer in marks(rng, (SIZE_PX, len(x) // 2), view.pixel_m)
    )
    echoes = trace(view, relief + dips, backscatter, bodies)

    local = cv2.GaussianBlur(real, (0, 0), 10)
    # The seabed's own contrast says how many looks the sonar averages.
    contrast = float(np.median(abs(real / cv2.blur(real, (5, 5)).clip(0.05) - 1)[local > 0.25 * local.mean()])) * 1.48
    receiver: Receiver = replace(random_receiver(rng), looks=float(np.clip(0.1 / max(contrast, 0.01) ** 2, 1, 10)))
    marked = (receiver.blurred(echoes.bare) + 0.15) / (receiver.blurred(undisturbed) + 0.15)
    real = real * np.sqrt(marked.clip(0, 4))
    lit = (receiver.blurred(echoes.seabed) + 0.01) / (receiver.blurred(echoes.bare) + 0.01)
    if rng.random() < FILLED_SHARE:
        receiver = replace(receiver, floor=rng.uniform(0.6, 1.2))
    # A shadow keeps some of the seabed's grain, or its smoothness would give it away.
    shade = 0.7 * receiver.floor * (1 - lit).clip(0)
    kept = rng.uniform(0.5, 1)
    lit = lit + kept * shade
    added = (receiver.blurred(echoes.bodies) ** rng.uniform(0.7, 1) + (1 - kept) * shade) * local**2
    amplitude = np.sqrt(real**2 * lit + receiver.speckled(added, rng) ** 2)
    smooth = cv2.blur(real, (3, 3))
    boxes, names = _labels(echoes, names, smooth, np.sqrt(smooth**2 * lit + added), amplitude)
    return Render(to_grey(amplitude), np.vstack([boxes, known]), names + ["real"] * len(known), view)


def render(kinds: Catalogue, ground: list[Ground], rng: Rng) -> Render:
    """A picture of one side, on one of these real seabeds if there are any. Range always grows to the right."""
    return _hybrid(kinds, ground, rng) if ground else _simulated(kinds, rng)
