"""Paths become bytes: folders, globs and compression."""

import bz2
import glob
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lagwise.core.errors import DataError, LagwiseError
from lagwise.data.limits import check_file

Bytes = NDArray[np.uint8]

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
PARQUET = (".parquet", ".pq")
EXCEL = (".xlsx", ".xlsm", ".xls")
FEATHER = (".feather", ".arrow", ".ipc")
STATA = (".dta",)
JSON = (".json", ".jsonl", ".ndjson")
_SMALL = 1 << 27
_DAMAGED = (
    *(OSError, EOFError, UnicodeError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException),
)


def _only_member(path: Path) -> IO[bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if len(names) != 1:
                raise DataError(f"It holds {len(names)} files. Unpack it, and give the folder.")
            return archive.open(names[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise zipfile.BadZipFile(error) from None


_UNPACK: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pa.input_stream,
    ".zip": _only_member,
}


def find_files(source: Path) -> list[Path]:
    """The file itself, the data files in a folder, or those that match a glob."""
    with naming(source):
        if source.is_file():
            return [source]
        if source.is_dir():
            partitions = source.glob("*=*/**/*")  # as Spark and Arrow write them
            paths = [p for p in (*source.iterdir(), *partitions) if stem(p) != p.name]
            paths = [p for p in paths if suffix(p) not in JSON] or paths  # beside others, settings
        else:
            paths = [Path(p) for p in glob.glob(str(source), recursive=True)]  # noqa: PTH207
        aside = (".", "~$", "readme", "license")
        if found := sorted(
            p for p in paths if p.is_file() and not p.name.lower().startswith(aside)
        ):
            return found
    if source.is_dir():
        within = (suffix(p) for p in islice(source.rglob("*"), 10_000) if stem(p) != p.name)
        if ending := next(within, ""):
            raise DataError(
                f"{source} holds no data file of its own. For the folders within it, give a glob, "
                f'as in "{source / "**" / f"*{ending}*"}".'
            )
        raise DataError(f"{source} holds no data file, such as .csv or .parquet. Check the path.")
    problem = "matches no file" if "*" in str(source) else "does not exist"
    raise DataError(f"{source} {problem}. Check the path.")


def stem(path: Path) -> str:
    """A file's name without its format: BRK.B for BRK.B.csv.gz."""
    for suffixes in (_UNPACK, (*TEXT, *PARQUET, *EXCEL, *FEATHER, *STATA, *JSON)):
        if path.suffix.lower() in suffixes:
            path = Path(path.stem)
    return path.name


def suffix(path: Path) -> str:
    """A file's format: .csv for BRK.B.CSV.gz."""
    return Path(path.stem if path.suffix.lower() in _UNPACK else path.name).suffix.lower()


def load(path: Path) -> Bytes:
    """A file's content, unpacked."""
    check_file(path.stat().st_size)
    if (unpack := _UNPACK.get(path.suffix.lower())) is None:
        return np.fromfile(path, np.uint8)
    with unpack(path) as stream:
        content = stream.read(_SMALL)
        check_file(size := len(content))
        while block := stream.read(1 << 20):  # measure a large one before keeping any more of it
            check_file(size := size + len(block))
    if size > len(content):
        with unpack(path) as stream:
            content = stream.read(size)
    return np.frombuffer(content, np.uint8)


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the file's name before any error in reading it."""
    try:
        yield
    except LagwiseError as error:
        raise type(error)(f"{path}: {error}") from None
    except MemoryError:
        raise DataError(
            f"{path}: reading it takes more memory than this process's limit. "
            "Keep fewer bars or assets, or allow it more memory."
        ) from None
    except _DAMAGED as error:
        reason = getattr(error, "strerror", None) or str(error)[:200].rstrip(". \n")
        raise DataError(f"{path} cannot be read: {reason}. Check it, or save it again.") from None
