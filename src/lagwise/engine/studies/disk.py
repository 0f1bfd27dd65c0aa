"""The disk cache: one SQLite file, which makes writes atomic and safe for several runs at once."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from lagwise.core.errors import OptionError

T = TypeVar("T")

DEFAULT_MEGABYTES = 2_000
FLUSH_SECONDS = 1.0  # the most work that a killed run loses, besides the blocks under way
WAIT_SECONDS = 10.0  # for another run to finish writing
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers (key BLOB UNIQUE, checksum INTEGER, data BLOB)"
_OLDEST = "DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers ORDER BY rowid LIMIT ?)"
_DAMAGED = (
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR),
    *(sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_TOOBIG),
)


class DiskCache:
    """Bytes by key, in the folder that `LAGWISE_CACHE` names, up to `LAGWISE_CACHE_MB` of them.

    The cache only saves time, so it never stops a run. Damage counts as a miss. When it is full,
    the oldest entries go.

    Attributes:
        trouble: why answers are not being kept, if they are not.
    """

    def __init__(self) -> None:
        folder = os.environ.get("LAGWISE_CACHE") or platformdirs.user_cache_dir("lagwise")
        self.path = Path(folder).expanduser() / "answers.sqlite"
        self.limit = _limit()
        self.trouble: str | None = None
        self._connection: sqlite3.Connection | None = None
        self._unwritten: list[tuple[bytes, int, bytes]] = []
        self._flushed = time.monotonic()
        self._mended = False

    def count(self) -> int:
        return (self._attempt(_count) or 0) if self.path.exists() else 0

    def get(self, key: bytes) -> bytes | None:
        query = "SELECT checksum, CAST(data AS BLOB) FROM answers WHERE key = ?"
        for checksum, data in self._attempt(lambda db: db.execute(query, (key,)).fetchall()) or ():
            if data and checksum == zlib.crc32(data, zlib.crc32(key)):
                return bytes(data)
        return None

    def put(self, key: bytes, data: bytes) -> None:
        if not self.trouble:
            self._unwritten.append((key, zlib.crc32(data, zlib.crc32(key)), data))
            if time.monotonic() - self._flushed > FLUSH_SECONDS:
                self._flush()

    def close(self) -> None:
        self._flush()
        self._disconnect()

    def clear(self) -> None:
        """Delete the cache's own files, and nothing else in its folder."""
        self._disconnect()
        for suffix in ("-journal", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _flush(self) -> None:
        if self._unwritten:
            self._attempt(self._write)
        self._unwritten, self._flushed = [], time.monotonic()

    def _write(self, db: sqlite3.Connection) -> None:
        with db:
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", self._unwritten)
            while _bytes_used(db) > self.limit:
                if not db.execute(_OLDEST, (_count(db) // 10 + 1,)).rowcount:
                    break

    def _attempt(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        """A cache that cannot be written is still read, for as long as it stays connected."""
        for retries in (2, 1, 0) if self._connection or not self.trouble else ():
            try:
                return action(self._connection or self._connect())
            except (sqlite3.Error, OSError, UnicodeError) as error:
                if not (retries and self._mend(error)):
                    self.trouble = (
                        f"The cache in {self.path.parent} cannot be written ({error}), so this "
                        "run's work is not kept. Its results are not affected. Free some space, "
                        "or set LAGWISE_CACHE to a writable folder."
                    )
                    break
        return None

    def _mend(self, error: Exception) -> bool:
        """Whether another attempt may do better."""
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_READONLY_DBMOVED:  # another process cleared it
            self._disconnect()
            return True
        if code & 0xFF == sqlite3.SQLITE_BUSY:  # or each later read would wait as long
            self._disconnect()
        if self._mended or not (code & 0xFF in _DAMAGED or isinstance(error, UnicodeError)):
            return False
        self._mended = True
        with suppress(OSError):  # if the file stays, the next attempt gives up
            self.clear()
        return True

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, timeout=WAIT_SECONDS)
        try:
            db.execute("PRAGMA synchronous = OFF")  # checksums cover a power cut
            if not _scalar(db, "PRAGMA page_count"):
                db.execute("PRAGMA auto_vacuum = FULL")  # the file shrinks when entries go
            db.execute(_SCHEMA)
        except BaseException:
            db.close()
            raise
        self._connection = db
        return db

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _limit() -> int:
    text = os.environ.get("LAGWISE_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise OptionError(f'LAGWISE_CACHE_MB is "{text}"; it must be a whole number of megabytes.')
    return int(text) * 1_000_000


def _scalar(db: sqlite3.Connection, query: str) -> int:
    return int(db.execute(query).fetchall()[0][0])


def _count(db: sqlite3.Connection) -> int:
    return _scalar(db, "SELECT count(*) FROM answers")


def _bytes_used(db: sqlite3.Connection) -> int:
    pages = _scalar(db, "PRAGMA page_count") - _scalar(db, "PRAGMA freelist_count")
    return pages * _scalar(db, "PRAGMA page_size")
