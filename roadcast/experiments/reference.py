"""The JSON Schemas and the references of settings and tables, generated from the code."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from roadcast.cosim.carla.journal import Journal
from roadcast.cosim.recorder import Column, Discard, Table
from roadcast.experiments.catalogue import built_in_scenarios
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.settings_errors import leaf_types, models_among
from roadcast.experiments.simulation import Simulation
from roadcast.experiments.sweep_settings import Sweep
from roadcast.experiments.yaml_input import read_yaml
from roadcast.maps.places import Place
from roadcast.v2x.behaviour import App

FILES: dict[str, type[BaseModel]] = {"scenario": Scenario, "sweep": Sweep}
_TYPES = {"number": "number", "integer": "whole number", "string": "text", "boolean": "true or false"}
_LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def json_schema(name: str) -> dict[str, Any]:
    return {"$schema": GenerateJsonSchema.schema_dialect, **FILES[name].model_json_schema()}


def _describe(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(_describe(option) for option in options if option.get("type") != "null"))
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return ", ".join(f"`{choice}`" for choice in choices)
    if schema.get("type") == "array":
        return f"list of {_describe(schema.get('items') or schema['prefixItems'][0])}"
    if schema.get("type") not in _TYPES:
        return "keys" if "$ref" in schema or schema.get("type") == "object" else "any"
    limits = ", ".join(f"{sign} {schema[key]:.10g}" for key, sign in _LIMITS.items() if key in schema)
    return "path" if schema.get("format") == "path" else f"{_TYPES[schema['type']]} {limits}".strip()


def _sections(cls: type[BaseModel], path: str, title: str) -> Iterator[str]:
    whole, inner = cls.model_json_schema(), []
    schema = whole.get("anyOf", [whole])[-1]  # A class may also have a short form, which comes first.
    lines = [f"## {title}", "", *([inspect.cleandoc(cls.__doc__), ""] if cls.__doc__ else [])]
    lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for name, field in cls.model_fields.items():
        models = list(dict.fromkeys(models_among(leaf_types(field.annotation))))
        default = to_jsonable_python(field.get_default(call_default_factory=True)) if not field.is_required() else None
        shown = "" if default is None or (models and isinstance(default, dict)) else f"`{json.dumps(default)}`"
        if isinstance(field.default, BaseModel) and (own := field.default.model_dump(mode="json", exclude_unset=True)):
            shown = f"`{json.dumps(own)}`"
        described = schema["properties"][field.alias or name]
        value = "a [place](#place)" if models == [Place] else _describe(described)
        meaning = " ".join((field.description or "").split()).replace("|", r"\|")
        lines.append(
            f"| `{field.alias or name}` | {value} | {'required' if field.is_required() else shown} | {meaning} |"
        )
        key = f"{path}{name}" + (".N" if described.get("type") == "array" else "")
        for model in models:
            kind = get_args(model.model_fields["kind"].annotation) if "kind" in model.model_fields else ()
            if model is not Place:
                inner.append(_sections(model, f"{key}.", f"`{key}`" + (f" of kind `{kind[0]}`" if kind else "")))
    yield "\n".join(lines)
    for sections in inner:
        yield from sections


def settings_reference() -> str:
    head = "# Settings\n\nGenerated from the settings classes by `roadcast schema --docs docs`."
    parts = [
        *_sections(Scenario, "", "Scenario file"),
        *_sections(Place, "", "Place"),
        *_sections(Sweep, "", "Sweep file"),
    ]
    return "\n\n".join([head, *parts]) + "\n"


class _Declarations(Discard):
    def __init__(self) -> None:
        self.sections: dict[str, str] = {}

    def table(self, name: str, meaning: str, /, **columns: Column) -> Table:
        rows = [f"| `{key}` | {column.type.__name__} | {column.meaning} |" for key, column in columns.items()]
        self.sections[name] = "\n".join(
            [f"## `{name}`\n\n{meaning}\n\n| Column | Type | Meaning |\n|---|---|---|", *rows]
        )
        return self


def tables_reference() -> str:
    """The tables that the built-in scenarios declare when they start, and that of the bridge to CARLA."""
    declarations = _Declarations()
    for name, path in built_in_scenarios().items():
        if "carla" not in read_yaml(path).data:
            model = Simulation(Scenario.load(name, {"pseudonyms.strategy": "baseline"}), [App])
            model.start(recorder=declarations).close()
    Journal(model.clock, declarations)
    head = "# A run's tables\n\nGenerated from their declarations by `roadcast schema --docs docs`."
    return "\n\n".join([head, *(text for _, text in sorted(declarations.sections.items()))]) + "\n"


def write_reference(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.md").write_text(settings_reference(), "utf-8")
    (folder / "tables.md").write_text(tables_reference(), "utf-8")
    for name in FILES:
        (folder / f"{name}.schema.json").write_text(json.dumps(json_schema(name), indent=1) + "\n", "utf-8")
