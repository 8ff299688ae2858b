"""From a path or standard input to a seekable file of unpacked bytes, and from there to UTF-8."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from hullwatch.errors import InputError
from hullwatch.tables.limits import check_unpacked_size

_BLOCK = 1 << 16
# In order of preference. Among all code pages, a lone "°" or "é" is as good Chinese as French.
_ENCODINGS = ["utf_8", "ascii", "utf_16", "utf_32", "cp1252"]
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


@contextmanager
def open_bytes(source: str) -> Iterator[IO[bytes]]:
    """Open a file, a pipe or "-". Pipes and gzip go through a temporary file to spare memory."""
    with ExitStack() as stack:
        stream: IO[bytes]
        stream = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
        if source == "-" or not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        if first_bytes(stream, 2) == b"\x1f\x8b":
            unpacked = stack.enter_context(tempfile.TemporaryFile())
            _gunzip(stream, unpacked)
            stream = unpacked
        if not first_bytes(stream, 1):
            raise InputError("is empty")
        yield stream


@contextmanager
def as_utf8(stream: IO[bytes], encoding: str | None) -> Iterator[IO[bytes]]:
    """The stream itself if it is UTF-8, and otherwise a converted copy."""
    encoding = encoding or _detect_encoding(stream)
    try:
        if encoding in ("utf_8", "ascii"):
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            with open_text(stream, encoding) as text:
                while block := text.read(_BLOCK):
                    copy.write(block.encode())
            copy.seek(0)
            yield copy
    except UnicodeError:
        raise InputError(f"is not {encoding} text throughout; give --encoding") from None


@contextmanager
def open_text(stream: IO[bytes], encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    """Read the stream from its start, with line ends as they are, and leave it open."""
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding, newline="")
    except LookupError:
        raise InputError(f"--encoding {encoding} is not a known text encoding") from None
    try:
        yield text
    finally:
        text.detach().seek(0)


def first_bytes(stream: IO[bytes], count: int) -> bytes:
    stream.seek(0)
    start = stream.read(count)
    stream.seek(0)
    return start


def _gunzip(packed: IO[bytes], unpacked: IO[bytes]) -> None:
    packed_size = os.fstat(packed.fileno()).st_size
    try:
        with gzip.open(packed) as archive:
            while block := archive.read(_BLOCK):
                check_unpacked_size(unpacked.tell() + len(block), packed_size)
                unpacked.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("is a truncated or damaged gzip file") from None


def _detect_encoding(stream: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    sample = _telling_sample(stream)
    matches = from_bytes(
        sample,
        cp_isolation=_WIDE_ENCODINGS if sample.count(0) > len(sample) / 8 else _ENCODINGS,
        threshold=float("inf"),  # A table of symbols and figures is not meant to read like prose.
        preemptive_behaviour=False,
    )
    best = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if best is None:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252; give --encoding if it is")
    return best.encoding


def _telling_sample(stream: IO[bytes]) -> bytes:
    """The first block that says anything about the encoding: one accent may come late."""
    stream.seek(0)
    sample = block = stream.read(_BLOCK)
    while block and block.isascii():
        block = stream.read(_BLOCK)
    if block and 0 not in sample:
        sample = block + stream.readline(_BLOCK)  # Ending on a line keeps the last letter whole.
    stream.seek(0)
    return sample
