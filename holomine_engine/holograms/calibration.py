"""A depth calibration: how one radar, in one setting, sees objects whose depths are known."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.formats import check_format
from ..language import tr
from .focusing import wavenumber
from .point_fit import IDEAL_BEAM, PointFit, fit_point
from .record import in_frame, same_frequency

FORMAT = 1
FILE = "calibration.json"  # In a folder of scans, it holds for them all.
SHIPPED = Path(__file__).parents[1] / "models" / "hologram-depths.json"
FARTHEST_M = 0.45
MIN_EXPLAINED = 0.6  # Chosen on the odd-numbered published objects: at 0.5, their worst error doubles.
# Against the published laboratory, its own scans score about 0.5, and no scan of soil scores over 0.15.
MIN_LIKENESS = 0.25
RIPPLE_PX = 2


@dataclass(frozen=True, eq=False)
class DepthCalibration:
    """An object at a depth d comes into focus at the distance `offset_m + scale * d`."""

    frequency_ghz: float
    permittivity: float
    offset_m: float
    scale: float
    shallowest_m: float  # No depth is given outside this and the next.
    deepest_m: float
    widest_m: float  # The radius of the widest echo calibrated. A wider one seems deeper than it is.
    error_m: float  # 90 % of the errors were smaller, on objects that were left out of the calibration.
    conjugate: bool  # The radar's phase runs the other way.
    background: np.ndarray  # The echoes (rows, columns) of the gantry and its surroundings.

    @property
    def k(self) -> float:
        """K in the medium of the calibration, in radians a metre."""
        return wavenumber(self.frequency_ghz, self.permittivity)

    def depth_m(self, distance_m: float) -> float:
        """The depth of an echo that comes into focus at this distance."""
        return (distance_m - self.offset_m) / self.scale

    def distances_m(self, depths_m: np.ndarray) -> np.ndarray:
        """The distances at which these depths come into focus."""
        return np.asarray(np.maximum(self.offset_m + self.scale * depths_m, 0))

    def to_json(self) -> str:
        """The content of its file."""
        parts = np.stack([self.background.real, self.background.imag]).astype(float).round(5)
        return json.dumps({"format": FORMAT, **asdict(self), "background": parts.tolist()}, separators=(",", ":"))


def read_calibration(path: Path) -> DepthCalibration:
    """A file that calibrate-depths wrote."""
    try:
        values = json.loads(path.read_bytes())
        check_format(values.pop("format"), FORMAT, path.name)
        real, imaginary = np.array(values.pop("background"), float)
        conjugate = bool(values.pop("conjugate"))
        numbers = {name: float(value) for name, value in values.items()}
        background = (real + 1j * imaginary).astype(np.complex64)
        calibration = DepthCalibration(**numbers, conjugate=conjugate, background=background)
        positive = min(calibration.scale, calibration.permittivity, calibration.frequency_ghz) > 0
        if positive and real.ndim == 2 and np.isfinite([*numbers.values(), real.sum(), imaginary.sum()]).all():
            return calibration
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise InputError(
        tr("{path} is not a file from calibrate-depths, or is damaged. Make it again, or remove it.", path=path)
    )


@cache
def shipped_calibration() -> DepthCalibration:
    """That of the laboratory in which the published scans in air were made."""
    return read_calibration(SHIPPED)


def folder_calibration(folder: Path) -> DepthCalibration | None:
    """The user's own calibration for the scans in a folder, if it has one."""
    return read_calibration(folder / FILE) if (folder / FILE).is_file() else None


def _ripples(echoes: np.ndarray) -> np.ndarray:
    """How each point differs from its four neighbours. That keeps a room's fine pattern, and little of an object."""
    points = echoes[::RIPPLE_PX, ::RIPPLE_PX]
    return np.asarray(np.diff(points, 2, axis=0)[:, 1:-1] + np.diff(points, 2, axis=1)[1:-1])


def shows(echoes: np.ndarray, background: np.ndarray) -> bool:
    """Whether the background is in the echoes. Only phases count, so that a strong object cannot hide it."""
    framed = in_frame(echoes, background.shape)
    if framed is None:
        return False
    products = _ripples(framed) * _ripples(background).conj()
    agreement = products.real / np.maximum(abs(products), 1e-30)
    return bool(agreement.mean() >= MIN_LIKENESS)


def less_background(echoes: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The echoes (rows, columns) without the background. They stay as they are if they do not show it."""
    framed = in_frame(background, echoes.shape)
    return echoes - framed if framed is not None and shows(echoes, background) else echoes


def common_background(echoes: np.ndarray) -> np.ndarray:
    """Of scans (scans, rows, columns) in one setting: the mean of the faintest sixth, which show little else."""
    faintest = np.argsort(echoes.std(axis=(1, 2)))[: max(2, len(echoes) // 6)]
    return np.asarray(echoes[faintest].mean(axis=0))


def calibration_for(echoes: np.ndarray, frequency_ghz: float, own: DepthCalibration | None) -> DepthCalibration | None:
    """The user's own calibration, or else the shipped one if the scan shows the room that it was made in."""
    if own and same_frequency(own.frequency_ghz, frequency_ghz):
        return own
    shipped = shipped_calibration()
    if same_frequency(shipped.frequency_ghz, frequency_ghz) and shows(echoes, shipped.background):
        return shipped
    return None


def fit_for_calibration(echoes: np.ndarray, k: float, conjugate: bool) -> PointFit:
    """The beam is held fixed. If it is free, the fit trades it against the object's size, and the distance wanders."""
    return fit_point(echoes.conj() if conjugate else echoes, k, FARTHEST_M, (IDEAL_BEAM, IDEAL_BEAM))
