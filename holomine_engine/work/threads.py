"""Parallel work on threads, so that nothing outlives a cancelled job."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ..language import tr
from .progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Each worker holds one decoded photo, about 250 MB at its peak for 20 megapixels.
WORKERS = min(CORES, 4)


def in_parallel(
    work: Callable[[Item], Outcome], items: Sequence[Item], progress: Progress, doing: str, workers: int = WORKERS
) -> Generator[Outcome, None, None]:
    """`work` over `items`, in order, with few enough in flight that an interrupt stops it soon."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Outcome]] = deque()
    try:
        for done in range(len(items)):
            queued = done + len(pending)
            pending.extend(pool.submit(work, item) for item in items[queued : done + 3 * workers])
            yield pending.popleft().result()
            progress.update(
                (done + 1) / len(items), tr("{doing}: {done} of {total}", doing=doing, done=done + 1, total=len(items))
            )
    finally:
        pool.shutdown(cancel_futures=True)
