"""The command line. Each public module here is one command, and imports what is heavy only when it runs."""

import pkgutil
import sys
from importlib import import_module

import typer

from roadcast.base.errors import InputError


def main() -> None:
    app = typer.Typer(
        help="A co-simulator for connected and automated traffic.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.command(module.name.replace("_", "-"))(import_module(f"{__name__}.{module.name}").command)
    try:
        app(prog_name="roadcast")
    except InputError as error:
        print(f"roadcast: {error}", file=sys.stderr)
        sys.exit(2)
