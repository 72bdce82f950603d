"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tablebayes.base.errors import TableBayesError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write to. It takes the place of `path` only if the block succeeds."""
    target = Path(path).expanduser()
    try:
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        is_stream = target.exists() and not target.is_file()
        with _copied_into(target) if is_stream else _renamed_to(target.resolve()) as draft:
            yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        is_locked = os.name == "nt" and isinstance(error, PermissionError)
        remedy = "close it if a program has it open, or choose another path" if is_locked else "choose another path"
        raise TableBayesError(f'cannot write "{path}": {cause}; {remedy}') from error


@contextmanager
def _renamed_to(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".tablebayes-{secrets.token_hex(4)}{target.suffix}")
    draft.touch(exist_ok=False)
    try:
        if target.exists():
            target.open("ab").close()  # refuses a locked or read-only file now: Windows could not delete such a draft
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _copied_into(target: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, target.open("wb") as stream:
        draft = Path(folder, f"draft{target.suffix}")  # on Windows, a name such as CON is a device in any folder
        yield draft
        with draft.open("rb") as file:
            shutil.copyfileobj(file, stream)
