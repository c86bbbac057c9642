"""The base of every settings class, and the field types that they share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class Settings(BaseModel):
    """Frozen, and strict about unknown keys. The docstring under a field is its entry in the reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


def find_input(path: Path, info: ValidationInfo) -> Path:
    context = info.context or {}
    found: Path = (context.get("folder", Path.cwd()) / path.expanduser()).resolve()
    # A stored run must open after its inputs have gone.
    if not found.exists() and not context.get("stored"):
        raise ValueError(f"{found} does not exist")
    return found


Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
InputPath = Annotated[Path, AfterValidator(find_input)]
"""A file or folder that must exist. In a scenario file it is relative to that file."""
