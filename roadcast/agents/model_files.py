"""Trained models and memories are stored as JSON: numbers and names, and nothing that runs."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import PlainSerializer, PlainValidator, ValidationError

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.files import read_text, replacing
from roadcast.base.settings import Settings


def _as_array(value: Any) -> Floats:
    try:
        array = np.array(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError("it must be a table of numbers") from None
    if not np.isfinite(array).all():
        raise ValueError("its numbers must be finite")
    return array


Array = Annotated[Floats, PlainValidator(_as_array), PlainSerializer(lambda array: array.tolist())]


class StoredModel(Settings):
    most_megabytes: ClassVar[int] = 50

    format: Literal[1] = 1
    """The version of the file's layout."""

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.model_validate_json(read_text(Path(path), cls.most_megabytes))
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise InputError(f"{path} is not a {cls.__name__} that this roadcast can read ({cause})") from None

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as draft:
            draft.write_text(self.model_dump_json() + "\n", "utf-8")
