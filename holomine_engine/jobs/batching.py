"""Running a detecting job into a survey that may hold flights already.

The input's files are sorted into flights by their content. Each known flight is run with its stored settings, unless
others are given, and the new files make a new flight.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.batches import Share, new_names, share_out, without_later_days
from ..survey.naming import flight_name_for
from ..survey.observations import Batch
from ..survey.opening import reading
from ..survey.records import Flight, Source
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
        flights, sources = self._known_flights(arrived)
        shares, left = self._shares(arrived, sources)
        is_whole = arrived is None and len(shares) == 1 and not left
        if arrived:
            shares = [share for share in shares if share.new] or shares[-1:]
        shares = [share for share in shares if share.flight in only] or shares
        results = []
        for index, share in enumerate(shares):
            done = frozenset(share.known if arrived and share.new else ())
            batch = Batch(self._name_for(share), share.flight, None if is_whole else share.files, done=done)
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
        return replace(
            results[-1],
            summary=[*(line for result in results for line in result.summary), *notes],
            warnings=[line for result in results for line in result.warnings],
            not_imaged=sum(result.not_imaged for result in results),
        )

    def _known_flights(self, arrived: list[Path] | None) -> tuple[dict[str, Flight], dict[str, list[Source]]]:
        """The flights that this job has made in the survey, and the images of each, by the flight's name."""
        if not holds_survey(self._out):
            return {}, {}
        with reading(self._out) as survey:
            flights = {flight.name: flight for flight in survey.flights() if flight.job == self._job.name}
            listed = [source for source in survey.sources() if source.flight in flights]
        if not all(source.digest for source in listed):
            recognise = engine_function("survey.recognising:recognise")
            listed = recognise(self._out, list(flights.values()), listed, arrived or self._list_files(self._input))
        sources = defaultdict(list)
        for source in listed:
            sources[source.flight].append(source)
        return flights, sources

    def _shares(
        self, arrived: list[Path] | None, sources: Mapping[str, list[Source]]
    ) -> tuple[list[Share], list[Share]]:
        shares, left = share_out(arrived or self._list_files(self._input), sources) if sources else ([], [])
        if self._job.clock and sources:
            shares = without_later_days(shares, engine_function(self._job.clock))
        return shares or [Share(None, new=arrived or [])], left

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
