"""Reading users' text files, and writing ours so that a reader never sees half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from roadcast.base.errors import InputError


def cache_folder() -> Path:
    """`ROADCAST_CACHE`, or `roadcast` in the user's cache folder. It is safe to delete between runs."""
    if chosen := os.environ.get("ROADCAST_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "roadcast"


def read_text(path: Path, max_megabytes: int) -> str:
    try:
        if path.stat().st_size > max_megabytes * 1_000_000:
            raise InputError(f"{path} is larger than the limit of {max_megabytes} MB for such a file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once the block has ended without an error."""
    draft = path.with_name(f".{uuid4().hex}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
