"""Choosing the sites that are held out of training."""

from collections import Counter

from ...errors import InputError
from ...language import tr
from ..datasets import Sample
from ..evaluation.matching import truth_of

HELD_OUT_SHARE = 0.2
MIN_OBJECTS_TO_SPLIT = 10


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
                raise InputError(
                    tr(
                        "There is no site called '{name}'. The sites are: {sites}.",
                        name=name,
                        sites=", ".join(sorted(objects)),
                    )
                )
            sites |= matches
        if not 0 < sum(objects[site] for site in sites) < objects.total():
            raise InputError(tr("Both the held-out sites and the rest must hold labelled objects."))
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


def set_aside(samples: list[Sample], classes: list[str]) -> list[Sample]:
    """Where only one real site has objects: its last images, with a fifth of them. They set the threshold.

    Neighbouring images show the same objects, so a run of them is taken, and it gives no figures for the card.
    """
    counts = {sample.path: len(truth_of(sample, classes)[0]) for sample in samples}
    sites = {sample.site for sample in samples if counts[sample.path] and not sample.simulated}
    own = sorted((sample for sample in samples if sample.site in sites), key=lambda sample: sample.name)
    total = sum(counts[sample.path] for sample in own)
    if len(sites) != 1 or total < MIN_OBJECTS_TO_SPLIT:
        return []
    aside: list[Sample] = []
    objects = 0
    while objects < HELD_OUT_SHARE * total:
        aside.append(own.pop())
        objects += counts[aside[-1].path]
    return aside if objects <= total / 2 else []
