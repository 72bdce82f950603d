"""A file's bytes and text, which can be read again and again, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Self

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.io.spool import temporary_space

BLOCK = 4 << 20  # characters
LONGEST_LINE = 16_000_000  # characters, with any line breaks inside quotes
PEEK = 1 << 16  # bytes
WORD = re.compile(rb"(?:[\x80-\xff][0-9@|]?|[A-{}~])+")  # a Chinese or Japanese character may end in an ASCII byte
CELL = re.compile(rb'[^,;\t\r\n"]+')
NO_TABLE = r"(?i)/$|(?:^|/)(?:\.|__MACOSX/|readme|licen[cs]e(?:\.txt|\.md)?$)|\.names$"  # in an archive
UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY&SY": bz2.open, b"\xfd7zXZ\0": lzma.open}


class InputFile:
    def __init__(self, path: Path, label: str) -> None:
        self.path, self.label = path, label
        self._version = self._stat()

    @classmethod
    def copy_of(cls, stream: IO[Any], label: str) -> Self:
        """Copy a pipe or an open file, which can be read only once."""
        with temporary_space(), ExitStack() as on_failure:
            # Windows cannot open a NamedTemporaryFile again, nor delete a file that Polars still has mapped.
            folder = tempfile.TemporaryDirectory(prefix="tablebayes-", ignore_cleanup_errors=True)
            path = Path(on_failure.enter_context(folder), "copy")
            with path.open("wb") as file:
                while part := stream.read(BLOCK):
                    file.write(part.encode() if isinstance(part, str) else part)
            copy = cls(path, label)
            weakref.finalize(copy, on_failure.pop_all().close)
        return copy

    @property
    def suffix(self) -> str:
        """The ending that names the format, as .csv does in data.csv.gz."""
        suffixes = [suffix for suffix in self.path.suffixes if suffix.lower() not in (".gz", ".bz2", ".xz", ".zip")]
        return suffixes[-1].lower() if suffixes else ""

    def unpacked(self) -> Self:
        """Return this file, or a plain copy if it is compressed, for formats that are not read from start to end."""
        with self._opened() as (file, stream):
            return self if stream is file else self.copy_of(stream, self.label)

    def content(self) -> bytes:
        with self._opened() as (_, stream):
            return stream.read()

    def head(self) -> bytes:
        with self._opened() as (_, stream):
            return stream.read(PEEK)

    def check_unchanged(self) -> None:
        if self._stat() != self._version:
            raise TableBayesError(f"{self.label} changed while it was read; try again when it is complete")

    def encoding(self, given: str | None) -> tuple[str, list[str]]:
        """Return the encoding, and a note if it is a guess other than UTF-8."""
        encoding = given or self._guess_encoding()
        note = f"Read {self.label} in the encoding {encoding}; --encoding overrides this."
        return encoding, [] if given or encoding == "utf-8" else [note]

    def _guess_encoding(self) -> str:
        """Ask chardet, showing it the words of the first cells that are not ASCII, however late they come."""
        with self._opened() as (_, stream):
            parts = iter(lambda: stream.read(PEEK) + stream.readline(PEEK), b"")
            sample = next((part for part in parts if not part.isascii() or b"\0" in part), b"")
        if not sample:
            return "utf-8"
        import chardet  # slow to load

        if b"\0" not in sample:  # among many digits and plain words, the few that tell would be lost
            cells = (WORD.findall(cell) for cell in dict.fromkeys(CELL.findall(sample)) if not cell.isascii())
            telling = dict.fromkeys(b" ".join(words) + b"\n" for words in cells if any(map(_is_foreign_word, words)))
            sample = b"".join(telling)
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
            f"{self.label} is neither text nor a known format; give CSV, Parquet, Excel, JSON or ARFF"
        )

    def texts(self, encoding: str, by_lines: bool = True) -> Iterator[tuple[str, float]]:
        """Yield runs of whole lines, each line ending in \\n, with the share of the file read so far."""
        with self._opened() as (file, stream), io.TextIOWrapper(stream, encoding) as reader:
            try:
                text = reader.read(BLOCK).lstrip("\ufeff")
                while text:
                    text = self._to_line_end(text, reader) if by_lines else text
                    yield text, min(1.0, file.tell() / (self._version[0] or 1))
                    text = reader.read(BLOCK)
            except UnicodeError as error:
                raise TableBayesError(
                    f"{self.label} is not all in {encoding}; give --encoding, or save it again as UTF-8"
                ) from error
        self.check_unchanged()

    def _to_line_end(self, text: str, reader: IO[str]) -> str:
        whole = text + reader.readline(LONGEST_LINE)
        if len(whole) - text.rfind("\n") > LONGEST_LINE:
            raise TableBayesError(
                f"{self.label} has a line of more than {LONGEST_LINE:,} characters, which is the limit; "
                "check that it is a table"
            )
        return whole if whole.endswith("\n") else whole + "\n"

    def _in_archive(self, file: IO[bytes]) -> IO[bytes]:
        """Open the one table in a zip archive. A workbook is an archive too, and stays as it is."""
        archive = zipfile.ZipFile(file)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            file.seek(0)
            return file
        members = [member for member in archive.infolist() if not re.search(NO_TABLE, member.filename)]
        if len(members) != 1:
            held = quoted(member.filename for member in members) or "no table"
            raise TableBayesError(f"the archive {self.label} holds {held}; unpack it, and give one table")
        try:
            return archive.open(members[0])
        except RuntimeError as error:
            raise TableBayesError(
                f"the archive {self.label} has a password or a rare compression; unpack it"
            ) from error

    def _stat(self) -> tuple[int, int]:
        with self._explained():
            stat = self.path.stat()
        return stat.st_size, stat.st_mtime_ns

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Open the file, and a stream of its bytes after unpacking."""
        self.check_unchanged()
        with self._explained(), self.path.open("rb") as file:
            magic = file.peek(16)
            unpackers = {**UNPACKERS, b"PK\3\4": self._in_archive}
            unpack = next((unpack for start, unpack in unpackers.items() if magic.startswith(start)), None)
            yield file, unpack(file) if unpack else file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if cause := getattr(error, "strerror", None):
                raise TableBayesError(f"cannot read {self.label}: {cause.lower()}; check the path") from error
            raise TableBayesError(f"{self.label} is damaged or cut short; get a whole copy") from error


def _is_foreign_word(word: bytes) -> bool:
    return not word.isascii() and len(word.rstrip(b"0123456789")) > 1
