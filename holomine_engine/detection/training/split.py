"""Choosing the sites that are held out of training."""

from collections import Counter

from ...errors import InputError
from ..datasets import Sample
from ..evaluation.matching import truth_of

HELD_OUT_SHARE = 0.2


def held_out_sites(samples: list[Sample], classes: list[str], chosen: list[str] | None) -> set[str]:
    """Whole sites, never single images: neighbouring photos show the same objects and would flatter the model.

    A real site is preferred to renders. The set is empty if only one site has objects.
    """
    objects: Counter[str] = Counter()
    for sample in samples:
        objects[sample.site] += len(truth_of(sample, classes)[0])
    if chosen:
        sites: set[str] = set()
        for name in chosen:
            matches = {site for site in objects if f"{site}/".startswith(f"{name}/")}
            if not matches:
                raise InputError(f"There is no site called '{name}'. The sites are: {', '.join(sorted(objects))}.")
            sites |= matches
        if not 0 < sum(objects[site] for site in sites) < objects.total():
            raise InputError("Both the held-out sites and the rest must hold labelled objects.")
        return sites

    real = {sample.site for sample in samples if not sample.simulated and objects[sample.site]}
    pool = sorted(real if len(real) > 1 else {site for site in objects if objects[site]} - real or real)
    if sum(count > 0 for count in objects.values()) < 2:
        return set()
    wanted = HELD_OUT_SHARE * sum(objects[site] for site in pool)
    sites = set()
    while pool:
        site = min(pool, key=lambda name: abs(objects[name] - wanted))
        if sites and objects[site] >= 2 * wanted:
            break
        sites.add(site)
        pool.remove(site)
        wanted -= objects[site]
    return sites
