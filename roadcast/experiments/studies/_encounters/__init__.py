"""Encounters of two vehicles at a two-way stop, and their true outcomes. The junction studies share them."""

from pathlib import Path

from roadcast.base.errors import InputError


def refuse_data(data: Path | None) -> None:
    if data is not None:
        raise InputError("this study generates its own encounters, and reads no --data")
