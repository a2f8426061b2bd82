"""Doing a job's pieces: recalled if they were done before, and otherwise on threads or on a cluster."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from ..language import tr
from .cache import Cache, CacheBusyError
from .codec import encode
from .identity import engine_digest, stamp_of
from .progress import Progress
from .threads import in_parallel

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_JOBS = 8  # That search for one survey at once.


class Work:
    """The pieces of one job. `work_for` makes one."""

    def __init__(self, store: Cache, cluster: Any) -> None:
        self._cache = store
        self._cluster = cluster
        self.used: set[str] = set()
        self.recalled = 0

    @property
    def is_local(self) -> bool:
        """Whether the work is done on this computer."""
        return self._cluster is None

    def map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Sequence[Task],
        failed: Callable[[Outcome], Any],
        progress: Progress,
        doing: str,
        to_keep: Callable[[Outcome], Outcome] = lambda outcome: outcome,
    ) -> Iterator[tuple[str | None, Outcome]]:
        """Each task's outcome in order, with the key by which to `recall` it.

        A task is a record that holds all that the outcome depends on. One that `failed` is not kept and has no key, as
        the cause may be a loose cable. Of the others, what `to_keep` gives is kept.
        """
        stamps: dict[Path, Any] = {}

        def stamp(path: Path) -> Any:
            return stamps[path] if path in stamps else stamps.setdefault(path, stamp_of(path))

        def key_of(task: Task) -> str:
            text, data = encode((engine_digest(), task), stamp)
            return hashlib.sha256(text.encode() + data).hexdigest()

        keys = [key_of(task) for task in tasks]
        done = self._cache.keys()
        waiting = [task for task, key in zip(tasks, keys, strict=True) if key not in done]
        if self._cluster and waiting:
            self._cluster.check(list(stamps))
        fresh = self._cluster.map(work, waiting) if self._cluster else in_parallel(work, waiting, Progress(), doing)
        with closing(fresh):
            for number, key in enumerate(keys, 1):
                outcome = self._cache.get(key) if key in done else next(fresh)
                self.recalled += key in done
                if kept := not failed(outcome):
                    self.used.add(key)
                    if key not in done:
                        self._cache.put(key, to_keep(outcome))
                progress.update(
                    number / len(keys), tr("{doing}: {done} of {total}", doing=doing, done=number, total=len(keys))
                )
                yield key if kept else None, outcome

    def recall(self, key: str) -> Any:
        """An outcome that `map` gave earlier, read from the cache."""
        return self._cache.get(key)

    def leave(self, name: str, value: Any) -> None:
        """Leave a by-product in the cache, until another job takes it."""
        self._cache.leave(name, value)

    def notes(self) -> list[str]:
        """For the job's summary."""
        return (
            [tr("Reused {recalled:,} searches from {file}.", recalled=self.recalled, file=self._cache.path.name)]
            if self.recalled
            else []
        )


def _free_cache(survey: Path) -> tuple[Cache, bool]:
    """The survey's own cache or, while other jobs are using that, a spare one; and whether it is a spare."""
    for number in range(1, MAX_JOBS):
        with suppress(CacheBusyError):
            return Cache(survey, number), number > 1
    return Cache(survey, MAX_JOBS), True


@contextmanager
def work_for(survey: Path, scheduler: str | None, is_part: bool = False) -> Iterator[Work]:
    """When the job succeeds, whatever it did not use is dropped from the cache, unless it `is_part` of a flight."""
    store, is_spare = _free_cache(survey)
    with ExitStack() as stack:
        stack.enter_context(closing(store))
        cluster = None
        if scheduler:
            from .cluster import Cluster  # Dask is an optional library.

            cluster = stack.enter_context(closing(Cluster(scheduler)))
        work = Work(store, cluster)
        yield work
        if not is_part:
            store.keep_only(set() if is_spare else work.used)
