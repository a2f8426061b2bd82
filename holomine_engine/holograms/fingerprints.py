"""Recognising the scans that a model learnt from, whatever their name, gain or phase.

A fingerprint is a little of a scan's finest detail. That is the radar's noise, which no second scan repeats.
"""

import base64

import numpy as np
from scipy import fft

from .focusing import relative

SIDE = 8  # Cosines each way.
MIN_LIKENESS = 0.8  # No two of the published scans reach 0.6.


def _fingerprints(fields: np.ndarray) -> np.ndarray:
    """Complex rows of norm 1, from fields (scans, rows, columns)."""
    top, left = (side // 3 for side in fields.shape[1:])
    cosines = fft.dctn(relative(fields), axes=(1, 2))[:, top : top + SIDE, left : left + SIDE].reshape(len(fields), -1)
    return np.asarray(cosines / np.maximum(np.linalg.norm(cosines, axis=1, keepdims=True), 1e-30), np.complex64)


def stored_fingerprints(fields: np.ndarray) -> str:
    """Those of fields (scans, rows, columns), as text for a model's card. The scans cannot be made from it."""
    return base64.b64encode((127 * _fingerprints(fields).view(np.float32)).round().astype(np.int8).tobytes()).decode()


def is_among(field: np.ndarray, stored: str) -> bool:
    """Whether the field (rows, columns), its conjugate, or the scan that makes up most of it, is a stored one."""
    (own,) = _fingerprints(field[None])
    parts = np.frombuffer(base64.b64decode(stored), np.int8).astype(np.float32) / 127
    known = parts.view(np.complex64).reshape(-1, len(own))
    return bool((abs(known @ np.c_[own, own.conj()]) >= MIN_LIKENESS).any())
