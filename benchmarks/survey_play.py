"""Play random work on a survey, and check that nothing a person did is lost: python benchmarks/survey_play.py [GAMES]

Each game adds, renames, runs again and removes flights, decides, writes, merges and splits, and merges copies.
"""

import itertools
import math
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import holomine_engine as holomine
from holomine_engine import InputError, open_survey
from scenes import ground, label, moved, photo, sql

SIZE = (400, 300)
DAYS = 3
PEOPLE = ("first", "second", "third")


def state_of(survey: Path) -> list[Any]:
    """All that a reader can tell of its contacts, whatever order they are stored in."""
    return sorted(
        (
            *(str(contact[name]) for name in ("contact_id", "status", "class", "note", "disputed", "decided_by")),
            repr((contact.lon, contact.lat, contact.error_m, contact.score, sorted(contact.details.items()))),
            sorted((seen.flight, seen.source, seen.x_px, seen.y_px) for seen in contact.sightings),
        )
        for contact in open_survey(survey).contacts()
    )


class Game:
    """Three days over the same eight objects, each with its own GPS shift."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        self.survey = folder / "task.gpkg"
        self.rng = np.random.default_rng(seed)
        self.objects = self.rng.uniform((30, 30), (370, 270), (8, 2))
        self.numbers = itertools.count()
        self.words: set[str] = set()  # Each was written in a note or in a column of the user's.
        self.decisions: set[str] = set()
        self.confirmed: list[tuple[float, float]] = []  # Nobody decides on these again.
        for day in range(DAYS):
            shifted = moved(*self.rng.normal(0, 1.2, 2))
            for name in "ab":
                photo(folder / f"day{day}/{name}.JPG", at=shifted, picture=ground(SIZE, int(self.rng.integers(1e6))))
        self.fly(self.survey)
        sql(self.survey, "ALTER TABLE contacts ADD COLUMN remark TEXT")

    def pick(self, choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def fly(self, survey: Path) -> None:
        """Add a day, or run it again with a detector that finds other objects."""
        day = self.folder / f"day{self.rng.integers(DAYS)}"
        for path in day.rglob("*.JPG"):
            seen = self.objects[self.rng.random(len(self.objects)) < 0.75]
            label(path.with_suffix(".txt"), seen + self.rng.normal(0, 1, seen.shape), SIZE, self.rng.uniform(0.3, 1))
        holomine.locate_boxes(day, labels=day, out=survey, no_align=True, height=10)

    def rename(self, survey: Path) -> None:
        path = self.pick(sorted(self.folder.rglob("*.JPG")))
        path.with_suffix(".txt").unlink(missing_ok=True)
        target = path.parent / self.pick(["", "sub"]) / f"{next(self.numbers)}.JPG"
        target.parent.mkdir(exist_ok=True)
        path.rename(target)

    def remove(self, survey: Path) -> None:
        if flights := open_survey(survey).flights():
            holomine.remove_flight(survey, flight=self.pick(flights).name)

    def review(self, survey: Path) -> None:
        opened = open_survey(survey)
        if not (contacts := opened.contacts()):
            return
        contact = self.pick(contacts)
        who = self.pick(PEOPLE)
        word = f"w{next(self.numbers)}x"
        action = self.pick(["decide", "decide", "note", "column", "merge", "split"])
        if action == "decide" and contact.status != "confirmed":
            status = self.pick(["confirmed", "unsure", "rejected"])
            opened.decide(contact, status, who, reason="a second look")
            self.confirmed += [contact.position] if status == "confirmed" else []
        elif action == "note":
            opened.set_note(contact, "; ".join(filter(None, [contact.note, word])), who)
            self.words.add(word)
        elif action == "column":
            sql(
                survey,
                "UPDATE contacts SET remark = coalesce(remark || '; ', '') || ? WHERE fid = ?",
                word,
                contact.fid,
            )
            self.words.add(word)
        elif action == "merge":
            with suppress(InputError):  # They are one contact, or too far apart.
                holomine.merge_contacts(
                    survey, contact=contact.contact_id, other=self.pick(contacts).contact_id, who=who
                )
        elif action == "split" and contact.views > 1:
            holomine.split_contact(survey, contact=contact.contact_id, sightings=[contact.sightings[-1].fid], who=who)
        self.decisions |= {decision.uid for decision in opened.decisions()}

    def work_apart(self, survey: Path) -> None:
        copies = [survey, *(Path(shutil.copy(survey, self.folder / f"copy{next(self.numbers)}.gpkg")) for _ in "ab")]
        for _ in range(8):
            self.pick([self.review] * 6 + [self.fly, self.remove])(self.pick(copies))
        states = []
        for order in (copies, copies[::-1], copies[1:] + copies[:1]):
            holomine.merge_surveys(order, out=(out := self.folder / f"merged{next(self.numbers)}.gpkg"))
            states.append(state_of(out))
        assert states[0] == states[1] == states[2], "the order of a merge mattered"
        holomine.merge_surveys(copies[1:], out=survey)
        assert state_of(survey) == states[0], "merging into a copy gave another result"

    def check(self) -> None:
        opened = open_survey(self.survey)
        contacts = opened.contacts()
        written = " ".join(f"{contact.note} {contact.remark}" for contact in contacts)
        assert all(word in written for word in self.words), "something that a person wrote is gone"
        assert self.decisions <= {decision.uid for decision in opened.decisions()}, "a decision is gone"
        live = [contact for contact in contacts if contact.status == "confirmed"]
        for place in self.confirmed:
            assert any(math.dist(each.position, place) <= 2 * each.error_m for each in live), "a confirmed mine is gone"
        assert (
            max(Counter(row[0] for row in sql(self.survey, "SELECT contact_id FROM contacts")).values(), default=1) == 1
        )
        assert not sql(self.survey, "SELECT fid FROM sightings WHERE fid NOT IN (SELECT fid FROM crops)")
        assert sum(contact.views for contact in contacts) == sql(self.survey, "SELECT count(*) FROM sightings")[0][0]


def play(folder: Path, seed: int, moves: int = 30) -> Game:
    game = Game(folder, seed)
    for _ in range(moves):
        choices = [game.review] * 8 + [game.fly] * 4 + [game.rename, game.remove, game.work_apart]
        game.pick(choices)(game.survey)
        game.check()
    return game


if __name__ == "__main__":
    totals: Counter[str] = Counter()
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 50):
        with tempfile.TemporaryDirectory() as name:
            print(f"Game {seed}", end="\r", flush=True)
            played = play(Path(name), seed)
            totals.update(games=1, decisions=len(played.decisions), notes=len(played.words))
    print(f"Nothing was lost: {dict(totals)}")
