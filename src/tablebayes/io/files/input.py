"""A file's bytes and text, which can be read again and again, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

from tablebayes.base.errors import TableBayesError
from tablebayes.io.spool import temporary_space

BLOCK = 4 << 20  # characters
LONGEST_LINE = 16_000_000  # characters, with any line breaks inside quotes
PEEK = 1 << 16  # bytes
WORD = re.compile(rb"(?:[\x80-\xff][0-9@|]?|[A-{}~])+")  # a Chinese or Japanese character may end in an ASCII byte
DIGITS = b"0123456789"
UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY&SY": bz2.open, b"\xfd7zXZ\0": lzma.open}


class Input:
    def __init__(self, path: Path, label: str) -> None:
        self.path, self.label = path, label
        self._version = self._stat()

    @classmethod
    def copy_of(cls, stream: IO[Any], label: str) -> Self:
        """For a pipe or an open file, which can be read only once."""
        with temporary_space():
            file = tempfile.NamedTemporaryFile(prefix="tablebayes-", buffering=0)  # noqa: SIM115
            with open(file.fileno(), "wb", closefd=False) as writer:
                while part := stream.read(BLOCK):
                    writer.write(part.encode() if isinstance(part, str) else part)
        copy = cls(Path(file.name), label)
        weakref.finalize(copy, file.close)
        return copy

    @property
    def suffix(self) -> str:
        """The ending that names the format, as .csv does in data.csv.gz."""
        suffixes = [suffix for suffix in self.path.suffixes if suffix.lower() not in (".gz", ".bz2", ".xz")]
        return suffixes[-1].lower() if suffixes else ""

    def head(self) -> bytes:
        with self._opened() as (_, stream):
            return stream.read(PEEK)

    def check_unchanged(self) -> None:
        if self._stat() != self._version:
            raise TableBayesError(f"{self.label} changed while it was read; try again when it is complete")

    def encoding(self) -> str:
        """Ask chardet, showing it the first words that are not ASCII, however late they come."""
        with self._opened() as (_, stream):
            parts = iter(lambda: stream.read(PEEK) + stream.readline(PEEK), b"")
            sample = next((part for part in parts if not part.isascii() or b"\0" in part), b"")
        if not sample:
            return "utf-8"
        import chardet  # slow to load

        if b"\0" not in sample:  # among many digits and plain words, the few that tell would be lost
            words = (word for word in WORD.findall(sample) if not word.isascii() and len(word.rstrip(DIGITS)) > 1)
            sample = b"".join(word + b"\n" for word in dict.fromkeys(words))
        guess = chardet.detect(
            sample,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            compat_names=False,
            empty_input_encoding="cp1252",  # a lone sign such as £ is no word of any language
        )
        if found := guess["encoding"]:
            return codecs.lookup(found).name.removesuffix("-sig")
        raise TableBayesError(
            f"{self.label} is neither text nor a known format; give CSV, Parquet, Excel, JSON Lines or ARFF"
        )

    def texts(self, encoding: str) -> Iterator[tuple[str, float]]:
        """Runs of whole lines, each line ending in \\n, with the share of the file read so far."""
        with self._opened() as (file, stream), io.TextIOWrapper(stream, encoding) as reader:
            try:
                text = reader.read(BLOCK).lstrip("\ufeff")
                while text:
                    text += (rest := reader.readline(LONGEST_LINE))
                    if len(text) - text.rfind("\n", 0, len(text) - len(rest)) > LONGEST_LINE:
                        raise TableBayesError(
                            f"{self.label} has a line of more than {LONGEST_LINE:,} characters, which is the limit; "
                            "check that it is a table"
                        )
                    yield text if text.endswith("\n") else text + "\n", min(1.0, file.tell() / (self._version[0] or 1))
                    text = reader.read(BLOCK)
            except UnicodeError as error:
                raise TableBayesError(
                    f"{self.label} is not all in {encoding}; give --encoding, or save it again as UTF-8"
                ) from error
        self.check_unchanged()

    def _stat(self) -> tuple[int, int]:
        with self._explained():
            stat = self.path.stat()
        return stat.st_size, stat.st_mtime_ns

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file, and its bytes after unpacking."""
        self.check_unchanged()
        with self._explained(), self.path.open("rb") as file:
            magic = file.peek(16)
            unpack = next((unpack for start, unpack in UNPACKERS.items() if magic.startswith(start)), None)
            yield file, unpack(file) if unpack else file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if cause := getattr(error, "strerror", None):
                raise TableBayesError(f"cannot read {self.label}: {cause.lower()}; check the path") from error
            raise TableBayesError(f"{self.label} is damaged or cut short; get a whole copy") from error


def encoding_of(file: Input, given: str | None, notes: list[str]) -> str:
    encoding = given or file.encoding()
    if not given and encoding != "utf-8":
        notes.append(f"Read {file.label} in the encoding {encoding}; --encoding overrides this.")
    return encoding
