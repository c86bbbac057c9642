"""Folders of derived files, named by the content of what they were made from."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from roadcast.base.errors import InputError
from roadcast.base.files import cache_folder


def digest(*parts: object) -> str:
    """A hash of the parts: of a file's bytes, and of anything else's `repr`."""
    whole = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            with part.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        else:
            whole.update(hashlib.sha256(repr(part).encode()).digest())
    return whole.hexdigest()[:24]


@cache
def _builders() -> str:
    here = Path(__file__).parent
    modules = ("sources", "importers", "driving_side", "generated", "demand")
    return digest(version("eclipse-sumo"), *(here / f"{name}.py" for name in modules))


def cached(kind: str, inputs: list[object], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills for these inputs. If processes race, each builds and the first to finish wins."""
    folder = cache_folder() / f"{kind}-{digest(_builders(), *inputs)}"
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder.parent))
    except OSError as error:
        raise InputError(f"cannot write to {folder.parent}: {error.strerror}. Set ROADCAST_CACHE") from None
    try:
        build(draft)
        draft.rename(folder)
    except OSError:
        if not folder.exists():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
