"""Recognising an image again after it was renamed, resized, recompressed, mirrored or turned."""

from collections.abc import Sequence

import cv2
import numpy as np

_TERMS = 12
# Of 144 bits. Recompressed and resized copies differ by a few; different images by about 72.
MAX_DIFFERENT_BITS = 14


def fingerprint(picture: np.ndarray) -> str:
    """The signs of the picture's lowest spatial frequencies, in hexadecimal."""
    small = cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA).mean(axis=2, dtype=np.float32)
    return np.packbits(cv2.dct(small)[1 : _TERMS + 1, 1 : _TERMS + 1] > 0).tobytes().hex()


def _signs(prints: Sequence[str]) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(bytes.fromhex("".join(prints)), np.uint8))
    return bits.reshape(-1, _TERMS, _TERMS).astype(np.float32) * 2 - 1


def found_in(prints: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """For each of `prints`, whether it shows the same picture as one of `known`."""
    found = np.zeros(len(prints), bool)
    if not len(prints) or not len(known):
        return found
    ours = _signs(prints)
    theirs = _signs(known).reshape(len(known), -1)
    # Mirroring a picture flips the signs of its odd frequencies.
    odd = np.where(np.arange(_TERMS) % 2, 1, -1).astype(np.float32)
    for start in range(0, len(prints), 1024):
        batch = ours[start : start + 1024]
        for mirrored in (batch, batch * odd, batch * odd[:, None], batch * odd * odd[:, None]):
            for turned in (mirrored, mirrored.transpose(0, 2, 1)):
                agreement = (turned.reshape(len(batch), -1) @ theirs.T).max(axis=1)
                found[start : start + 1024] |= agreement >= _TERMS**2 - 2 * MAX_DIFFERENT_BITS
    return found
