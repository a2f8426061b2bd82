"""Handing tasks to a Dask cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker

from .. import __version__
from ..errors import InputError
from ..language import language, speaking, tr
from .identity import engine_digest, sample_of

CONNECT_S = 15
NO_WORKER_S = 60
IN_FLIGHT = 3  # Tasks for each of the cluster's threads.


def _run_if_same(digest: str, code: str, work: Callable[[Any], Any], task: Any) -> Any:
    """Workers may join after the first check."""
    if digest != engine_digest():
        raise InputError(tr("A worker that joined the cluster has another HoloMine. Install the same one everywhere."))
    with speaking(code):
        return work(task)


class Cluster:
    """A connection to a Dask scheduler."""

    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                tr("No Dask scheduler answers at {address}: {error}", address=address, error=error)
            ) from None

    def close(self) -> None:
        """Disconnect from the scheduler."""
        self._client.close()

    def check(self, files: list[Path]) -> None:
        """Every worker must have this engine, and see these files under the same names."""

        # Nested, so that it is sent whole: a worker without the engine could not import it, and would never answer.
        def describe(names: list[str]) -> tuple[str, str | None, list[str | None]]:
            import importlib
            import pathlib

            try:
                engine = importlib.import_module("holomine_engine")
                identity = importlib.import_module("holomine_engine.work.identity")
            except ImportError:
                return "none", None, []
            return (
                engine.__version__,
                identity.engine_digest(),
                [identity.sample_of(pathlib.Path(name)) for name in names],
            )

        answers = self._client.run(describe, [str(path) for path in files])
        if not answers:
            raise InputError(tr("The scheduler at {address} has no workers.", address=self._address))
        samples = [sample_of(path) for path in files]
        for worker, (version, digest, theirs) in answers.items():
            if digest != engine_digest():
                has = (
                    tr("no HoloMine")
                    if digest is None
                    else tr(
                        "another HoloMine ({version}; this is {own_version})", version=version, own_version=__version__
                    )
                )
                raise InputError(
                    tr("The worker {worker} has {has}. Install the same one everywhere.", worker=worker, has=has)
                )
            for path in (path for path, own, other in zip(files, samples, theirs, strict=True) if own != other):
                raise InputError(
                    tr(
                        "The worker {worker} does not see {path} as this computer does. Share it under that name.",
                        worker=worker,
                        path=path,
                    )
                )

    def map(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """In order. Dask gives a dead worker's tasks to another."""
        pending: deque[Any] = deque()
        ahead = IN_FLIGHT * max(1, sum(self._client.nthreads().values()))
        for done in range(len(tasks)):
            for task in tasks[done + len(pending) : done + ahead]:
                pending.append(self._client.submit(_run_if_same, engine_digest(), language(), work, task, pure=False))
            yield self._outcome(pending.popleft())

    def _outcome(self, future: Any) -> Any:
        last_worker = time.monotonic()
        while True:
            try:
                return future.result(timeout=2)
            except KilledWorker:
                raise InputError(tr("One input killed every worker that tried it. They may lack memory.")) from None
            except TimeoutError:
                if self._client.nthreads():
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > NO_WORKER_S:
                    raise InputError(
                        tr("The cluster has no workers left. Run the job again to go on from here.")
                    ) from None
            except CancelledError:
                raise InputError(tr("The scheduler has stopped. Run the job again to go on from here.")) from None
