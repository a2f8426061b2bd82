"""When alpha is fitted, and which scans count as learnt: python benchmarks/hologram_verdicts.py SCANS

SCANS is the folder into which import-scans wrote the published scans. They hold no really buried object, and no two
scans of one patch at one heading. So a "buried" scan is made by fusion, and disturbed by a share of other soil.
"""

import sys
from pathlib import Path

import numpy as np

from holomine_engine.holograms.alpha_fit import fit_alpha
from holomine_engine.holograms.fingerprints import is_among, stored_fingerprints
from holomine_engine.holograms.focusing import relative
from holomine_engine.holograms.fusion import alpha_for, fused
from holomine_engine.holograms.library import Library, read_library

TRIALS = 12
DISTURBANCE = 0.2


def fitting_alpha(library: Library) -> None:
    """How often alpha is fitted, with an object in the scan and without."""
    rng = np.random.default_rng(0)
    strongest = np.argsort(relative(library.air).std(axis=(1, 2)))[-len(library.air) // 4 :]
    accepted: dict[str, list[float]] = {"Bare soil at another heading": [], "Bare soil": [], "A strong object": []}
    for _ in range(TRIALS):
        in_air = library.air[rng.choice(strongest)]
        patch, other_patch = rng.choice(np.unique(library.patch), 2, replace=False)
        soil, turned = rng.choice(library.soil[library.patch == patch], 2, replace=False)
        disturbed = soil * (1 + DISTURBANCE * relative(library.soil[library.patch == other_patch][0]))
        decoys = library.soil[~np.isin(library.patch, (patch, other_patch))]
        for name, buried in zip(accepted, (turned, disturbed, fused(in_air, disturbed, alpha_for(6))), strict=True):
            fit = fit_alpha(buried, in_air, soil, decoys)
            accepted[name] += [round(fit.alpha, 3)] if fit.beats_soil and fit.is_its_soil else []
    for name, alphas in accepted.items():
        print(f"{name}: alpha is fitted in {len(alphas)} of {TRIALS} trials: {sorted(alphas)}")


def recognising(library: Library) -> None:
    """Half of the scans stand for a model's own, and the other half for new ones."""
    fields = np.r_[library.air, library.soil]
    stored = stored_fingerprints(fields[::2])
    for name, chosen in (("Learnt", fields[::2]), ("Not learnt", fields[1::2])):
        print(f"{name}: {sum(is_among((2 - 1j) * field, stored) for field in chosen)} of {len(chosen)} are marked")


if __name__ == "__main__":
    published, _ = read_library(Path(sys.argv[1]), None)
    recognising(published)
    fitting_alpha(published)
