"""Three processes write one survey and are killed at random: python benchmarks/survey_races.py [ROUNDS]

One decides, one imports finds into the survey and a results file, and one detects. Each notes what it was told had been
saved. Afterwards all of that must be there.
"""

import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import holomine_engine as holomine
import holomine_engine.fieldpack.import_results  # Loaded once, before the workers are forked.
import holomine_engine.photos.detect_photos
from scenes import ground, moved, photo, rows, sql, with_mines

Work = Callable[[Path, str], None]


def decide(folder: Path, word: str) -> None:
    survey = holomine.open_survey(folder / "task.gpkg")
    with survey.reading() as file:
        name = file.queue()[0]
    survey.decide(name, "unsure", word)
    time.sleep(0.01)


def import_finds(folder: Path, word: str) -> None:
    lon, lat = moved(*np.random.default_rng().uniform(-300, 300, 2))
    form = folder / f"{word}.csv"
    form.write_text(f"contact_id,found,remarks,lon,lat\n,yes,{word},{lon:.7f},{lat:.7f}\n")
    holomine.import_field_results(form, survey=folder / "task.gpkg", out=folder / "results.gpkg")


def detect(folder: Path, word: str) -> None:
    rng = np.random.default_rng()
    picture = with_mines(ground((320, 240), int(rng.integers(1e9))), [(160, 120)])
    photo(folder / word / "DJI_0001.JPG", at=moved(*rng.uniform(-300, 300, 2)), picture=picture)
    holomine.detect_photos(folder / word, height=1, out=folder / "task.gpkg")


def keep_working(work: Work, folder: Path, round_number: int) -> None:
    log = os.open(folder / "saved.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for number in itertools.count():
        word = f"{work.__name__}-{round_number}-{number}"
        work(folder, word)
        os.write(log, f"{word}\n".encode())


def race(folder: Path, rounds: int, longest_s: float = 1.0) -> Counter[str]:
    """Returns the number of saved writes of each kind. In every fourth round, each worker first saves something."""
    system = multiprocessing.get_context("spawn" if os.name == "nt" else "fork")
    (folder / "saved.txt").touch()
    first = system.Process(target=detect, args=(folder, "first"))
    first.start()
    first.join()
    rng = np.random.default_rng(0)
    works = (decide, import_finds, detect)
    for round_number in range(rounds):
        workers = [system.Process(target=keep_working, args=(work, folder, round_number)) for work in works]
        for worker in workers:
            worker.start()
        awaited = [f"{work.__name__}-{round_number}-0" for work in works] if round_number % 4 == 0 else []
        while all(worker.is_alive() for worker in workers) and set(awaited) - set(_saved(folder)):
            time.sleep(0.02)
        for index in rng.permutation(len(workers)):
            time.sleep(rng.uniform(0, 2 * longest_s / len(workers)))
            assert workers[index].is_alive(), "a job failed"
            workers[index].kill()
        for worker in workers:
            worker.join()
    return _checked(folder)


def _saved(folder: Path) -> list[str]:
    return (folder / "saved.txt").read_text().split()


def _checked(folder: Path) -> Counter[str]:
    survey = holomine.open_survey(folder / "task.gpkg")
    for name in ("task.gpkg", "results.gpkg"):
        assert sql(folder / name, "PRAGMA integrity_check") == [("ok",)]
    in_survey = {contact.details.get("remarks") for contact in survey.contacts()}
    stored = {
        "decide": {decision.who for decision in survey.decisions()},
        "import_finds": in_survey & {row["remarks"] for row in rows(folder / "results.gpkg", "finds")},
        "detect": {flight.name for flight in survey.flights()} & {each.flight for each in survey.coverage()},
    }
    lost = [word for word in _saved(folder) if word not in stored[word.partition("-")[0]]]
    assert not lost, f"saved, and then lost: {lost}"
    return Counter(word.partition("-")[0] for word in _saved(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print(f"Nothing was lost of {dict(race(Path(name), int(sys.argv[1]) if sys.argv[1:] else 200))}")
