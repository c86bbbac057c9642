"""How a value is shown in a table, on a page or in the terminal."""

import numbers

import pandas as pd


def readable(value: object) -> str:
    """A table cell: a few significant digits, and a dash where there is no value."""
    if value is None or value is pd.NA or value != value:
        return "-"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return str(value)
    number = float(value)
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
