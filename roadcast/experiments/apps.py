"""The scenario key `apps`: the user's own behaviours, named by file or module."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field, GetJsonSchemaHandler, JsonValue, ValidationInfo, field_validator, model_validator

from roadcast.base.draws import key_of
from roadcast.base.errors import InputError
from roadcast.base.settings import Settings, Share, find_input
from roadcast.v2x.app_host import Deployment
from roadcast.v2x.behaviour import App, Service


class AppSettings(Settings):
    """An `App` or a `Service`. A bare string stands for `use`."""

    use: str
    """`file.py:Class`, relative to the scenario file, or `package.module:Class`. The code is run."""
    share: Share = 1.0
    """The share of the stations that could run an app which get it."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for the class."""

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(schema)]}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"use": value} if isinstance(value, str) else value

    @field_validator("use")
    @classmethod
    def _find_file(cls, use: str, info: ValidationInfo) -> str:
        home, _, name = use.rpartition(":")
        if not home or not name.isidentifier():
            raise ValueError(f"{use!r} should be like my_apps.py:MyApp or my_package.apps:MyApp")
        if not home.endswith(".py"):
            return use
        return f"{find_input(Path(home), info)}:{name}"


def load_behaviours(entries: Sequence[AppSettings]) -> tuple[list[Deployment], list[Service]]:
    deployments, services = [], []
    modules: dict[str, Any] = {}
    for entry in entries:
        home, _, name = entry.use.rpartition(":")
        if home not in modules:
            modules[home] = _import(home)
        behaviour = getattr(modules[home], name, None)
        if not (isinstance(behaviour, type) and issubclass(behaviour, App | Service)):
            raise InputError(f"{home} has no App or Service class named {name}")
        try:
            inspect.signature(behaviour).bind(**entry.settings)
        except TypeError as error:
            raise InputError(f"the settings of {name} do not fit: {error}") from None
        if issubclass(behaviour, App):
            deployments.append(Deployment(behaviour, partial(behaviour, **entry.settings), entry.share))
        elif entry.share < 1:
            raise InputError(f"{name} is a Service, which runs over all stations, so it takes no share")
        else:
            services.append(behaviour(**entry.settings))
    return deployments, services


def _import(home: str) -> Any:
    try:
        if not home.endswith(".py"):
            return importlib.import_module(home)
        # As for a script, the modules beside it can be imported; but last, so that they hide no installed one.
        if (folder := str(Path(home).parent)) not in sys.path:
            sys.path.append(folder)
        spec = importlib.util.spec_from_file_location(f"roadcast_app_{key_of(home):x}", home)
        assert spec
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        # From the source itself: cached bytecode misses an edit that keeps the file's size and second.
        exec(compile(Path(home).read_bytes(), home, "exec"), module.__dict__)
    except Exception as error:
        raise InputError(f"cannot load {home}: {type(error).__name__}: {error}") from error
    return module
