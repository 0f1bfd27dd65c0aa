"""Replace a folder whole or not at all, and never one that holds someone else's files."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from lagwise.core.errors import StorageError, some

MANIFEST = "run.json"
# What Finder and Explorer leave in a folder that they have shown. It is nobody's work.
_LITTER = (".ds_store", "._*", "thumbs.db", "desktop.ini")


def digests(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file under the folder, but for the manifest that lists them."""
    files = (path for path in sorted(folder.rglob("*")) if not path.is_dir() and _matters(path))
    named = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: digest(path) for name, path in named.items() if name != MANIFEST}


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_ours(folder: Path) -> None:
    """Pass a folder that is new, empty, or exactly as lagwise wrote it, and can be written."""
    folder = folder.resolve()
    fix = "Choose a new or empty folder."
    if folder.is_file():
        raise StorageError(f"{folder} is a file. {fix}")
    if folder in (here := Path.cwd().resolve(), *here.parents):
        raise StorageError(f"{folder} is, or holds, the working folder. {fix}")
    if folder.exists() and any(map(_matters, folder.iterdir())):
        try:
            written = dict(json.loads((folder / MANIFEST).read_bytes())["files"])
        except (OSError, ValueError, LookupError, TypeError):
            raise StorageError(f"{folder} holds files that lagwise did not write. {fix}") from None
        if foreign := [name for name, hash in digests(folder).items() if written.get(name) != hash]:
            raise StorageError(
                f"{folder} holds files that lagwise did not write, or that were changed since: "
                f"{some(foreign)}. Move them, or choose another folder."
            )
    require_writable(folder)


def require_writable(folder: Path) -> None:
    """Pass a folder that could be made."""
    with _explained(folder):
        tempfile.TemporaryFile(dir=next(p for p in folder.parents if p.exists())).close()


def reserve(wanted: Path) -> Path:
    """Make a new, empty folder: `wanted`, or `wanted-2` and so on. No two callers get the same."""
    folder, numbers = wanted, count(2)
    with _explained(wanted):
        wanted.parent.mkdir(parents=True, exist_ok=True)
        while True:
            try:
                folder.mkdir()
            except FileExistsError:
                folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")
            else:
                return folder


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in, which then takes the place of `folder`."""
    folder = folder.resolve()
    require_ours(folder)
    with _explained(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            new.mkdir()
            yield new
            require_ours(folder)
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
            shutil.rmtree(scratch, ignore_errors=True)


def _matters(path: Path) -> bool:
    return not any(fnmatch(path.name.lower(), pattern) for pattern in _LITTER)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"{folder} cannot be written ({error.strerror or error}). Nothing there was changed. "
            "Free some space, or choose another folder."
        ) from error
