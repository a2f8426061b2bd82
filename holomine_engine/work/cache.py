"""The file beside a survey that keeps each finished piece of work. It can be deleted at any time between runs."""

import sqlite3
import threading
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from .codec import decode, encode

APPLICATION_ID = 0x484D5743


class CacheBusyError(InputError):
    """Another job is using the cache."""


def cache_path(survey: Path, number: int = 1) -> Path:
    """The file of the survey's cache."""
    return survey.with_name(f"{survey.name}.cache{number if number > 1 else ''}")


class Cache:
    """Threads may share one, but jobs may not. A second job on the same survey has a cache with a `number`."""

    def __init__(self, survey: Path, number: int = 1) -> None:
        self.path = cache_path(survey, number)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(self.path, timeout=0.1, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA locking_mode = EXCLUSIVE")
        self._run("PRAGMA auto_vacuum = FULL")
        self._run("BEGIN EXCLUSIVE")
        if self._run("PRAGMA application_id") != [(APPLICATION_ID,)] and self._run("SELECT 1 FROM sqlite_master"):
            self._database.close()
            raise InputError(
                tr("{path} is not HoloMine's cache. Move it, or choose another name for the survey.", path=self.path)
            )
        self._run(f"PRAGMA application_id = {APPLICATION_ID}")
        self._run("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, tree TEXT, data BLOB)")
        self._run("CREATE TABLE IF NOT EXISTS by_products (key TEXT PRIMARY KEY, tree TEXT, data BLOB)")
        self._run("COMMIT")

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0)
                if code == sqlite3.SQLITE_BUSY:
                    self._database.close()
                    raise CacheBusyError(
                        tr("Another job is using {file}. Wait for it to end.", file=self.path.name)
                    ) from None
                advice = tr("Delete it and run the job again.")
                if code == sqlite3.SQLITE_FULL:
                    advice = tr("Free some space and run the job again: it goes on from here.")
                raise InputError(
                    tr("{file} cannot be used: {error}. {advice}", file=self.path.name, error=error, advice=advice)
                ) from None

    def keys(self) -> set[str]:
        """Of all that it holds."""
        return {key for (key,) in self._run("SELECT key FROM done")}

    def get(self, key: str) -> Any:
        """The outcome that is stored under this key."""
        return decode(*self._run("SELECT tree, data FROM done WHERE key = ?", key)[0])

    def put(self, key: str, outcome: Any) -> None:
        """Store an outcome. It outlives a crash."""
        self._run("INSERT OR REPLACE INTO done VALUES (?, ?, ?)", key, *encode(outcome))

    def leave(self, name: str, value: Any) -> None:
        """Store a by-product of the work. It stays until it is taken."""
        self._run("INSERT OR REPLACE INTO by_products VALUES (?, ?, ?)", name, *encode(value))

    def take(self, name: str) -> Any:
        """The by-product of this name, which is then dropped. None if there is none."""
        rows = self._run("SELECT tree, data FROM by_products WHERE key = ?", name)
        self._run("DELETE FROM by_products WHERE key = ?", name)
        return decode(*rows[0]) if rows else None

    def keep_only(self, wanted: set[str]) -> None:
        """Drop every outcome but those with these keys."""
        self._run("BEGIN")
        for key in self.keys() - wanted:
            self._run("DELETE FROM done WHERE key = ?", key)
        self._run("COMMIT")

    def close(self) -> None:
        """An empty cache is not left lying."""
        try:
            empty = not self.keys()
        finally:
            self._database.close()
        if empty:
            self.path.unlink(missing_ok=True)
