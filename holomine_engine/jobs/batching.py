"""Running a detecting job into a survey that may hold flights already.

The input's files are sorted into flights by their content. Each known flight is run with its stored settings, unless
others are given, and the new files make new flights.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.batches import Share, by_pause, by_sub_folder, new_names, share_out, without_later_days
from ..survey.editor import editing
from ..survey.naming import flight_name_for
from ..survey.observations import Batch
from ..survey.opening import reading
from ..survey.records import Flight, Source
from ..survey.retagging import retagged
from ..survey.signature import holds_survey
from ..work.identity import content_digest
from ..work.progress import Progress
from ..work.watch import watch
from .loading import engine_function
from .spec import HOW_TO_RUN, Job
from .stored_settings import is_given, restored_settings, settings_to_store


def run_flights(job: Job, values: Mapping[str, Any], progress: Progress) -> SurveyResult:
    """Run the job once for each flight that its input holds. `values` are as the user gave them."""
    runner = _Runner(job, values, progress)
    if runner.arguments.get("watch") or runner.arguments.get("idle"):
        return runner.watch()
    return runner.run()


class _Runner:
    def __init__(self, job: Job, values: Mapping[str, Any], progress: Progress) -> None:
        self.arguments = job.checked(values)
        self._job = job
        self._progress = progress
        self._given = {name: value for name, value in values.items() if is_given(value)}
        self._input: Path = self.arguments[job.parameters[0].name]
        self._folder = self._input if self._input.is_dir() else self._input.parent
        self._out: Path = self.arguments["out"]
        self._list_files: Callable[[Path], list[Path]] = engine_function(job.sources or "")
        self._in_parts: set[str | None] = set()  # The flights that were last run on their new files alone.

    def watch(self) -> SurveyResult:
        """Search files as they arrive. When they stop, each flight that grew is aligned once more as a whole."""
        engine_function("survey.store:check_destination")(self._out)
        latest, went_idle = watch(self._input, self._list_files, self.run, self.arguments["idle"], self._progress)
        return self.run(only=set(self._in_parts)) if went_idle and self._in_parts else latest

    def run(self, arrived: list[Path] | None = None, only: Collection[str | None] = ()) -> SurveyResult:
        """`arrived` are the whole files of a watched folder, of which only the new are worked on."""
        files = arrived or self._list_files(self._input)
        flights, listed = self._known_flights(files)
        listed, outdated = self._with_new_tags(listed, files)
        sources = defaultdict(list)
        for source in listed:
            sources[source.flight].append(source)
        shares, left = self._shares([path for path in files if path not in outdated], sources)
        is_whole = arrived is None and len(shares) == 1 and not (left or outdated)
        if arrived:
            shares = [share for share in shares if share.new] or shares[-1:]
        shares = [share for share in shares if share.flight in only] or shares
        results = []
        for index, share in enumerate(shares):
            done = frozenset(share.known if arrived and share.new else ())
            name = self._name_for(share) if sources or not is_whole else flight_name_for(self._input)
            batch = Batch(name, share.flight, None if is_whole else share.files, done=done)
            stored = self._stored(flights[share.flight], sources[share.flight], share) if share.flight else {}
            results.append(
                self._run(batch, stored, self._progress.part(index / len(shares), (index + 1) / len(shares)))
            )
            self._in_parts = self._in_parts | {share.flight} if done else self._in_parts - {share.flight}
        notes = [
            tr(
                "{files:# file|# files} in the flight {flight} already, and left there.",
                files=len(each.known),
                flight=each.flight,
            )
            for each in left
        ]
        if outdated:
            notes.append(
                tr(
                    "Left out {files:# file|# files}, such as {name}: the same photos are here with newer tags.",
                    files=len(outdated),
                    name=min(outdated).relative_to(self._folder),
                )
            )
        return replace(
            results[-1],
            summary=[*(line for result in results for line in result.summary), *notes],
            warnings=[line for result in results for line in result.warnings],
            not_imaged=sum(result.not_imaged for result in results),
        )

    def _known_flights(self, files: list[Path]) -> tuple[dict[str, Flight], list[Source]]:
        """The flights that this job has made in the survey, by their names, and the images of all of them."""
        if not holds_survey(self._out):
            return {}, []
        with reading(self._out) as survey:
            flights = {flight.name: flight for flight in survey.flights() if flight.job == self._job.name}
            listed = [source for source in survey.sources() if source.flight in flights]
        if not all(source.digest for source in listed):
            listed = engine_function("survey.recognising:recognise")(self._out, list(flights.values()), listed, files)
        return flights, listed

    def _with_new_tags(self, listed: list[Source], files: list[Path]) -> tuple[list[Source], set[Path]]:
        """Note in the survey which of its photos were retagged. Returns its images, and the files not to search."""

        def is_near(path: Path, source: Source) -> bool:
            with reading(self._out) as survey:
                image = survey.image(source.name, source.flight)
            return bool(engine_function("photos.arrivals:is_taken_near")(path, image))

        found = retagged(files, listed, is_near)
        if found.digests:
            with editing(self._out) as editor:
                editor.update_digests(found.digests)
            listed = [replace(each, digest=found.digests.get(each.digest, each.digest)) for each in listed]
        return listed, found.outdated

    def _shares(self, files: list[Path], sources: Mapping[str, list[Source]]) -> tuple[list[Share], list[Share]]:
        shares, left = share_out(files, sources) if sources else ([Share(None, new=files)], [])
        if self._job.clock and sources:
            shares = without_later_days(shares, engine_function(self._job.clock))
        known = [share for share in shares if share.flight]
        new = [path for share in shares if not share.flight for path in share.new]
        fresh = [Share(None, new=own) for own in self._new_flights(new, [*known, *left])]
        return [*known, *fresh] or [Share(None)], left

    def _new_flights(self, files: list[Path], known: list[Share]) -> list[list[Path]]:
        """Sub-folders are flights if they were flown apart, or if the known flights here have a sub-folder each."""
        if not files or "control" in self._given:  # Control points are for one flight.
            return [files] if files else []
        theirs = [list(by_sub_folder(share.files, self._folder)) for share in known]
        has_one_each = theirs and all(len(names) == 1 and names[0] for names in theirs)
        groups = list(by_sub_folder(files, self._folder).values()) if has_one_each else [files]
        if not self._job.clock:
            return groups
        return [sortie for group in groups for sortie in by_pause(group, engine_function(self._job.clock))]

    def _name_for(self, share: Share) -> str:
        """New files that all lie in one sub-folder of the input are named after that."""
        inside = [path.relative_to(self._folder).parts for path in share.new]
        in_one_folder = len({parts[0] for parts in inside}) == 1 and all(len(parts) > 1 for parts in inside)
        return flight_name_for(self._folder / inside[0][0] if in_one_folder else self._input)

    def _stored(self, flight: Flight, sources: list[Source], share: Share) -> dict[str, Any]:
        """Those of the flight's settings that are not given now."""
        if self.arguments["new_settings"]:
            return {}
        present = {path.relative_to(self._folder).as_posix(): content_digest(path) for path in share.files}
        names = new_names({source.name: source.digest for source in sources}, present)
        wanted = [parameter for parameter in self._job.settings if parameter.name not in self._given]
        return restored_settings(wanted, flight, self._out, names)

    def _run(self, batch: Batch, stored: dict[str, Any], progress: Progress) -> SurveyResult:
        chosen = stored | self._given
        arguments = {name: value for name, value in self._job.checked(chosen).items() if name not in HOW_TO_RUN}
        settings = {each.name: arguments[each.name] for each in self._job.settings if each.name in chosen}
        batch = replace(batch, settings=settings_to_store(settings, self._out))
        used = ", ".join(each.flag for each in self._job.settings if each.name in stored)
        notes = (
            [tr("Used the flight's stored {used}. To run it without, give --new-settings.", used=used)] if used else []
        )
        try:
            result: SurveyResult = engine_function(self._job.function)(**arguments, batch=batch, progress=progress)
        except InputError as error:
            raise InputError(" ".join([str(error), *notes])) from None
        return replace(result, summary=[*result.summary, *notes])
