"""What a model remembers of its training objects, so that it can learn from each new site."""

import base64
import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

WIDTH = 128  # The number of features that are kept for each candidate.
PER_CLASS = 250


@dataclass(frozen=True, eq=False)
class StoredArrays:
    """A record of arrays that a card stores as text, in 16 bits."""

    def to_texts(self) -> dict[str, str]:
        """Each array as a .npy file in Base64."""
        texts = {}
        for each in fields(self):
            buffer = io.BytesIO()
            np.save(buffer, np.asarray(getattr(self, each.name), np.float16))
            texts[each.name] = base64.b64encode(buffer.getvalue()).decode()
        return texts

    @classmethod
    def from_texts(cls, texts: dict[str, str]) -> Self:
        """The record that `to_texts` wrote."""
        files = {name: io.BytesIO(base64.b64decode(text)) for name, text in texts.items()}
        return cls(**{name: np.load(file, allow_pickle=False).astype(np.float32) for name, file in files.items()})


@dataclass(frozen=True, eq=False)
class Exemplars(StoredArrays):
    """A way to reduce a network's d features to k, and m training objects in that reduced form.

    Reduced features are about 1 long, and those of the training look-alikes have a mean of zero.
    """

    centre: np.ndarray  # (d,)
    axes: np.ndarray  # (d, k)
    objects: np.ndarray  # (m, k)
    kinds: np.ndarray  # (m,): each object's class number

    @classmethod
    def of(cls, features: np.ndarray, kinds: np.ndarray) -> Self:
        """From training candidates' features (n, d) and class numbers (n,), with -1 for a look-alike."""
        centre = features[kinds < 0].mean(axis=0) if (kinds < 0).any() else features.mean(axis=0)
        spread = features.std(axis=0) + 0.1 * features.std(axis=0).mean()
        variances, directions = np.linalg.eigh(np.cov((features / spread).T))
        variances = variances[::-1][:WIDTH].clip(1e-3 * variances.max())
        # Half whitened: the largest directions, which are mostly the ground's, no longer drown the others.
        axes = directions[:, ::-1][:, :WIDTH] / variances**0.25 / np.sqrt(np.sqrt(variances).sum()) / spread[:, None]
        chosen = np.concatenate([evenly(np.flatnonzero(kinds == kind), PER_CLASS) for kind in range(kinds.max() + 1)])
        whole = cls(centre, axes, (features[chosen] - centre) @ axes, kinds[chosen])
        return cls.from_texts(whole.to_texts())

    def reduced(self, features: np.ndarray) -> np.ndarray:
        """A network's features (n, d) as they are kept with each candidate, (n, k) in 16 bits."""
        return np.asarray((features - self.centre) @ self.axes, np.float16)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
