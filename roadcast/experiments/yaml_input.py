"""Turning a YAML file or a mapping, and overrides of its keys, into settings or into one message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from roadcast.base.errors import InputError
from roadcast.base.files import read_text
from roadcast.experiments.settings_errors import KeyPath, dotted, explain, path_in, types_at

MAX_MEGABYTES = 2
MAX_VALUES = 200_000
MAX_DEPTH = 30
_SECTION_EXPECTED = ("model_type", "dict_type", "list_type", "tuple_type")


class _Loader(yaml.SafeLoader):
    """Plain values as in YAML 1.2. In 1.1, `010` is 8, `15:00` is 900 and the edge `1_0` is 10."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested more than {MAX_DEPTH} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


class _Typed(float):
    """A number that remembers how it was typed, in case it is an id such as 1.10."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: _Typed(node.value))


@dataclass
class Document:
    """Plain data, and where each part of it came from."""

    data: Any = None
    source: str = ""
    origins: dict[KeyPath, str] = field(default_factory=dict)

    def origin(self, path: KeyPath) -> str:
        while path and path not in self.origins:
            path = path[:-1]
        return self.origins.get(path, self.source)


def load_settings[S: BaseModel](cls: type[S], path: Path, overrides: Mapping[str, Any] | None = None) -> S:
    """Paths in the file are relative to it. Paths in overrides are looked for in the current folder first."""
    return _build(cls, read_yaml(path), overrides or {}, path.resolve().parent)


def build_settings[S: BaseModel](
    cls: type[S], data: Mapping[str, Any], overrides: Mapping[str, Any] | None = None, folder: Path | None = None
) -> S:
    return _build(cls, Document(_copy(data)), overrides or {}, folder or Path.cwd())


def parse_override(text: str) -> tuple[str, Any]:
    """The key and value of `KEY=VALUE`. The value is YAML, so it may be a list or a mapping."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set takes KEY=VALUE, such as fleet.connected=0.5, not {text!r}")
    return key.strip(), _parse(value, f"--set {key}").data


def read_yaml(path: Path) -> Document:
    # Text pasted from a web page has no-break spaces where YAML needs plain ones.
    text = re.sub(r"(?m)(?:^|(?<=[:,-]))[ \xa0]+", lambda gap: " " * len(gap[0]), read_text(path, MAX_MEGABYTES))
    return _parse(text, str(path))


def _parse(text: str, source: str) -> Document:
    document, values = Document(source=source), 0

    def build(node: yaml.Node, path: KeyPath) -> Any:
        nonlocal values
        values += 1
        if values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise InputError(f"{source} has more than {MAX_VALUES:,} values, or is nested more than {MAX_DEPTH} deep")
        document.origins.setdefault(path, f"{source}, line {node.start_mark.line + 1}" if path else source)
        if isinstance(node, yaml.SequenceNode):
            return [build(item, (*path, index)) for index, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return loader.construct_object(node)
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            where = f"{source}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{where}: a key must be a plain word")
            if key.value in own:
                raise InputError(f"{where}: {dotted((*path, key.value))} is given twice")
            if key.value == "<<":
                for part in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = build(part, (*path, "<<")) | merged
            else:
                document.origins[*path, key.value] = where
                own[key.value] = build(value, (*path, key.value))
        return merged | own

    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        document.data = None if root is None else build(root, ())
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = "a tab is used; indent with spaces" if "'\\t'" in str(error.problem) else error.problem
        began = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{source}{line}: this is not valid YAML: {cause}{began}") from None
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None
    return document


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list | tuple) else value


def anchor_paths(cls: type[BaseModel], path: KeyPath, value: Any, folder: Path) -> Any:
    """Make the paths in an override absolute where they are found in `folder`."""
    if isinstance(value, dict):
        return {key: anchor_paths(cls, (*path, key), item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [anchor_paths(cls, (*path, index), item, folder) for index, item in enumerate(value)]
    if isinstance(value, str | Path) and Path in types_at(cls, path) and (folder / value).exists():
        return str((folder / value).resolve())
    if isinstance(value, str) and (app := re.fullmatch(r"(.+\.py)(:\w+)", value)) and (folder / app[1]).exists():
        return f"{(folder / app[1]).resolve()}{app[2]}"
    return value


def key_path(key: str) -> KeyPath:
    return tuple(int(part) if part.isdecimal() else part for part in re.sub(r"\[(\d+)\]", r".\1", key).split("."))


def _put(data: Any, path: KeyPath, value: Any) -> None:
    for depth, part in enumerate(path):
        is_list, refusal = isinstance(data, list), f"cannot set {dotted(path)}: {dotted(path[:depth])}"
        if is_list and part not in range(len(data)):
            raise InputError(f"{refusal} is a list of {len(data)}, so an item's number must follow, counted from 0")
        if not is_list and (isinstance(part, int) or isinstance(data, str | int | float | Path)):
            raise InputError(f"{refusal} has no part {part!r}")
        if depth == len(path) - 1:
            data[part] = value
        else:
            inner = data[part] if is_list else data.get(part)
            if isinstance(inner, BaseModel):
                inner = _copy(inner.model_dump())
            data[part] = {} if inner is None else inner
            data = data[part]


def _build[S: BaseModel](cls: type[S], document: Document, overrides: Mapping[str, Any], folder: Path) -> S:
    data = document.data
    if not isinstance(data, dict):
        raise InputError(f"{document.source} must hold keys with values, such as `{next(iter(cls.model_fields))}: ...`")
    for key in [key for key in data if "." in key]:
        path = key_path(key)
        if path in document.origins:
            raise InputError(f"{document.origin((key,))}: {key} is given twice")
        document.origins[path] = document.origin((key,))
        _put(data, path, data.pop(key))
    for key, value in overrides.items():
        path = key_path(key)
        _put(data, path, anchor_paths(cls, path, _copy(value), Path.cwd()))
        document.origins = {at: origin for at, origin in document.origins.items() if at[: len(path)] != path}
        document.origins[path] = f"override {key}"
        for depth in range(1, len(path)):
            document.origins.setdefault(path[:depth], f"override {key}")
    while True:
        try:
            return cls.model_validate(data, context={"folder": folder})
        except ValidationError as error:
            if not _read_as_meant(document, error):
                path, cause = explain(cls, data, error)
                raise InputError(": ".join(filter(None, (document.origin(path), cause)))) from None


def _read_as_meant(document: Document, error: ValidationError) -> bool:
    """Take a number as text where text is wanted, and a heading with nothing under it as left out."""
    changed = False
    for problem in error.errors():
        path, value = path_in(document.data, problem["loc"]), problem["input"]
        *parents, last = path or ("",)
        holder = document.data
        for part in parents:
            holder = holder[part]
        if not path or holder[last] is not value:
            continue
        if problem["type"] == "string_type" and isinstance(value, int | float):
            holder[last], changed = getattr(value, "spelling", str(value)), True
        elif problem["type"] in _SECTION_EXPECTED and value is None and isinstance(holder, dict):
            del holder[last]
            changed = True
    return changed
