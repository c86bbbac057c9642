"""Options and output that several commands have in common."""

import gc
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from roadcast.base.collector import collection_paused

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The result folder; by default a new one under runs/.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key, as in fleet.automated=0.3."),
]


def parse_overrides(texts: Sequence[str] | None) -> dict[str, Any]:
    from roadcast.experiments.yaml_input import parse_override

    return dict(parse_override(text) for text in texts or ())


@contextmanager
def lasting_imports() -> Iterator[None]:
    """The libraries stay until the process ends, so the garbage collector need never look at them."""
    with collection_paused():
        yield
        gc.freeze()


@contextmanager
def explained_interrupts() -> Iterator[None]:
    """Take a request to terminate as Ctrl-C, and say what either has left behind."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt as error:
        print("roadcast: interrupted", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, previous)


def show_metrics(metrics: Mapping[str, Any], folder: Path) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from roadcast.experiments.report.cells import readable

    table = Table("metric", Column("value", justify="right"), box=None)
    for name, value in metrics.items():
        if not isinstance(value, dict | list | tuple):
            table.add_row(name, readable(value))
    Console(markup=False, highlight=False).print(table)
    print()
    if (report := folder / "report.html").exists():
        print(f"Report: {report}")
