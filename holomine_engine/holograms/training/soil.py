"""A model of bare soil, which takes out of a scan all that its neighbouring pixels predict."""

from functools import cache
from itertools import product

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg, ndimage
from torch import nn

from ..model import channels

REACH = 5  # In pixels of the coarse grid.
RIDGE = 0.02
# Pixels of 15 x 12 mm. Finer detail is mostly the radar's noise, which differs most from line to line.
COARSENING = (3.0, 2.4)
LOCAL_PX = 2.5
LOCAL_SHARE = 0.7
FEATURES = 7


@cache
def resampling(pixels: int, wanted: int) -> np.ndarray:
    """The matrix that makes a line shorter by keeping its lowest cosines."""
    cosines = fft.dct(np.eye(pixels), axis=0, norm="ortho")[:wanted]
    return np.asarray(fft.idct(cosines, axis=0, norm="ortho") * np.sqrt(wanted / pixels), np.float32)


def _whitener(residuals: np.ndarray) -> np.ndarray:
    """The matrix that leaves of each value what those before it, within REACH, do not predict.

    `residuals` are scans of rows, columns and 2 parts. One covariance serves every place, so few scans suffice.
    Real and imaginary parts are kept apart, as the surface moves the phase more than the amplitude.
    """
    rows, columns = residuals.shape[1:3]
    reach = min(REACH, rows - 1, (columns - 1) // 2)
    window = (reach + 1, 2 * reach + 1, 2)
    samples = sliding_window_view(residuals, window, (1, 2, 3)).reshape(-1, np.prod(window)).astype(float)
    covariance = samples.T @ samples / len(samples) + RIDGE * np.eye(samples.shape[1])
    order = np.arange(rows * columns * 2).reshape(rows, columns, 2)
    padded = np.pad(order, ((reach, 0), (reach, reach), (0, 0)), constant_values=-1)

    @cache
    def weights(before: tuple[int, ...]) -> np.ndarray:
        root = np.linalg.cholesky(covariance[np.ix_(before, before)])
        return np.asarray(linalg.solve_triangular(root, np.eye(len(before)), lower=True)[-2:])

    matrix = np.zeros((order.size, order.size), np.float32)
    for row, column in product(range(rows), range(columns)):
        near = padded[row : row + window[0], column : column + window[1]].ravel()
        before = np.flatnonzero((near >= 0) & (near <= order[row, column, 1]))
        matrix[order[row, column, :, None], near[before]] = weights(tuple(before))
    by_part = order.transpose(2, 0, 1).ravel()
    return matrix[np.ix_(by_part, by_part)]


class Soil(nn.Module):
    """It has nothing to train: all of it is estimated from bare scans."""

    down: torch.Tensor
    along: torch.Tensor
    pattern: torch.Tensor
    whitener: torch.Tensor
    blur_down: torch.Tensor
    blur_along: torch.Tensor

    def __init__(self, bare: np.ndarray) -> None:
        super().__init__()
        self.coarse = [max(4, round(side / by)) for side, by in zip(bare.shape[1:], COARSENING, strict=True)]
        down, along = (resampling(*sides) for sides in zip(bare.shape[1:], self.coarse, strict=True))
        echoes = channels(bare)
        roughness = np.sqrt((np.diff(down @ echoes @ along.T, 2, axis=2) ** 2).mean(axis=(1, 2, 3), keepdims=True))
        # The gantry's own echo is in every scan, and shows best over smooth ground.
        pattern = np.average(echoes, axis=0, weights=roughness.ravel() ** -2)
        residuals = (down @ (echoes - pattern) @ along.T / roughness).transpose(0, 2, 3, 1)
        blur_down, blur_along = (ndimage.gaussian_filter(np.eye(side), (LOCAL_PX, 0)) for side in self.coarse)
        tables = {
            "down": down,
            "along": along.T,
            "pattern": pattern,
            "blur_down": blur_down,
            "blur_along": blur_along.T,
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32).contiguous())
        # In 16 bits, which halves the model's file.
        self.register_buffer("whitener", torch.tensor(_whitener(residuals).T).half().contiguous())
        self._usual = float(np.log(np.median(roughness) ** 2))

    def whitened(self, echoes: torch.Tensor) -> torch.Tensor:
        """From echoes (scenes, 2, rows, columns) to what soil does not predict of them, on the coarse grid."""
        return ((self.down @ echoes @ self.along).flatten(1) @ self.whitener.float()).view(-1, 2, *self.coarse)

    def forward(self, echoes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """FEATURES planes, of which the first two are the whitened scan over its local spread; and that spread."""
        echoes = echoes - self.pattern
        surprise = self.whitened(echoes)
        power = (surprise**2).mean(1, keepdim=True) + 1e-12
        local = self.blur_down @ power @ self.blur_along
        overall = local.log().mean((2, 3), keepdim=True).exp()
        variance = LOCAL_SHARE * local + (1 - LOCAL_SHARE) * overall
        levels = [(variance / overall).log(), (power / variance + 0.1).log(), (variance.log() - self._usual) / 2]
        features = torch.cat([surprise / variance.sqrt(), *levels, 20 * self.down @ echoes @ self.along], 1)
        return features, variance.sqrt()


def varied(bare: np.ndarray, soil: Soil, count: int, rng: np.random.Generator) -> np.ndarray:
    """New soils, mirrored, mixed and turned from the few that there are, under the gantry's own echo."""
    pattern = torch.complex(*soil.pattern).numpy()

    def ground() -> np.ndarray:
        scans = bare[rng.integers(len(bare), size=count)]
        echoes = scans / scans.mean(axis=(1, 2), keepdims=True) - 1 - pattern
        return echoes[:, :: rng.choice((1, -1)), :: rng.choice((1, -1))]

    size = (count, 1, 1)
    mixed = ground() + rng.uniform(0, 0.5, size).astype(np.float32) * ground()
    turned = np.exp(rng.normal(0, 0.2, size) + 1j * rng.normal(0, 0.3, size)).astype(np.complex64) * mixed
    return np.asarray(abs(rng.choice(bare[:, 0, 0], size)) * (1 + pattern + turned))
