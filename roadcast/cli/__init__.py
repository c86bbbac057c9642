"""The command line. Each public module here is one command, and imports what is heavy only when it runs."""

import pkgutil
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from roadcast.base.errors import AppError, InputError


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("roadcast", version("roadcast"))
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def application() -> typer.Typer:
    app = typer.Typer(
        help="A co-simulator for connected and automated traffic.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.command(module.name.replace("_", "-"))(import_module(f"{__name__}.{module.name}").command)
    return app


def main() -> None:
    try:
        application()(prog_name="roadcast")
    except InputError as error:
        _stop(error, 2)
    except AppError as error:
        traceback.print_exception(error.__cause__)
        _stop(error, 1)
    except OSError as error:
        _stop(error, 1)


def _stop(error: Exception, status: int) -> None:
    print(f"roadcast: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(status)
