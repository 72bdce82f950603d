"""Finding the files that a path, a folder or a pattern stands for."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tablebayes.base.errors import TableBayesError, nearest, quoted
from tablebayes.io.databases.urls import without_password
from tablebayes.io.files.input import InputFile

STANDARD_INPUT = "-"
WILDCARD = re.compile(r"[*?[]")
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"  # the folder for rows whose value is missing

Partition = dict[str, str | None]  # the columns that the names of a file's folders hold, as region=north does


def paths_in(place: str | os.PathLike[str]) -> list[Path]:
    """Return the file of this name, or the files in this folder or that match this pattern, in order of name."""
    path = _expanded(place)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a long name)
        matches = [match for match in path.rglob("*") if not _is_hidden(match.relative_to(path))]
    elif os.path.exists(path):  # noqa: PTH110
        return [path]
    else:
        matches = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (Path's takes no absolute one)
        matches += [part for match in matches if "=" in match.name and match.is_dir() for part in paths_in(match)]
    return sorted({match for match in matches if not match.is_dir() and not match.name.startswith("~$")})


def shared_depth(places: Sequence[Any]) -> int:
    """Count the leading folders that the places share. Only those below are partitions, also if a shell listed them."""
    levels = zip(*(_expanded(place).parts for place in places if not hasattr(place, "read")), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1 and not WILDCARD.search(names[0]), levels)))


def inputs_in(place: Any, depth: int) -> Iterator[tuple[InputFile, Partition]]:
    """Open a path, a folder, a pattern, standard input or an open file. Partitions begin after `depth` folders."""
    if hasattr(place, "read"):
        yield InputFile.copy_of(place, "the file"), {}
    elif place == STANDARD_INPUT:
        yield InputFile.copy_of(getattr(sys.stdin, "buffer", sys.stdin), "standard input"), {}
    else:
        for path in _checked_paths(place):
            if re.match(r"_SUCCESS$|part-", path.name) and not path.stat().st_size:  # as Spark leaves them
                continue
            pairs = (map(unquote, folder.split("=", 1)) for folder in path.parts[depth:-1] if "=" in folder[1:])
            yield _input(path), {name: None if value == NO_PARTITION else value for name, value in pairs}


def _expanded(place: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(place))  # noqa: PTH111 (Path's own raises for an unknown user)


def _is_hidden(path: Path) -> bool:
    """Say whether a path is one of the files, such as _SUCCESS and .crc, that Spark keeps beside the data."""
    return any(part.startswith(("_", ".")) and "=" not in part for part in path.parts)


def _checked_paths(place: str | os.PathLike[str]) -> list[Path]:
    """Do as `paths_in` does, but refuse a place without files and a folder that is not one table."""
    paths, path = paths_in(place), _expanded(place)
    if os.path.isdir(path):  # noqa: PTH112
        if (path / "_delta_log").is_dir():
            raise TableBayesError(
                f'"{path}" is a Delta table, whose folder also holds deleted rows; read it with polars.scan_delta'
            )
        if len(endings := sorted({file.suffix.lower() for file in paths})) != 1:
            held = f"files that end in {quoted(endings)}" if endings else "no files"
            raise TableBayesError(
                f'the folder "{path}" holds {held}; name those of one table, as in "{path / "*.csv"}"'
            )
    if not paths:
        near = nearest(path.name, [other.name for other in paths_in(path.parent / "*")], likeness=0.8)
        remedy = f'did you mean "{near}"?' if near else "check the path"
        raise TableBayesError(f'no file "{without_password(os.fspath(place))}"; {remedy}')
    return paths


def _input(path: Path) -> InputFile:
    if path.is_file():
        return InputFile(path, f'"{path}"')
    with path.open("rb") as pipe:
        return InputFile.copy_of(pipe, f'"{path}"')
