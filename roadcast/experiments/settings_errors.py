"""From pydantic's list of complaints to the one sentence that tells a user what to change."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

from pydantic import BaseModel, ValidationError

type KeyPath = tuple[str | int, ...]


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def leaf_types(annotation: Any) -> list[Any]:
    """The types inside unions, lists and annotations."""
    if isinstance(annotation, TypeAliasType):
        return leaf_types(annotation.__value__)
    parts = get_args(annotation)
    if not parts or get_origin(annotation) is Literal:
        return [annotation]
    return [leaf for part in (parts[:1] if get_origin(annotation) is Annotated else parts) for leaf in leaf_types(part)]


def models_among(types: Iterable[Any]) -> list[type[BaseModel]]:
    return [kind for kind in types if isinstance(kind, type) and issubclass(kind, BaseModel)]


def types_at(cls: type[BaseModel], path: Sequence[str | int]) -> list[Any]:
    """What may stand at a path. As in pydantic's paths, a part may also pick one member of a union."""
    types: list[Any] = [cls]
    for part in path:
        models = models_among(types)
        fields = [model.model_fields[str(part)] for model in models if part in model.model_fields]
        picked = [model for model in models if part == model.__name__ or part in _kinds(model)]
        types = picked or [leaf for field in fields for leaf in leaf_types(field.annotation)] or types
    return types


def _kinds(model: type[BaseModel]) -> tuple[str, ...]:
    return get_args(model.model_fields["kind"].annotation) if "kind" in model.model_fields else ()


def path_in(data: Any, location: Sequence[str | int]) -> KeyPath:
    """The parts of pydantic's location that are really in the data."""
    path = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and part in range(len(data))):
            data = data[part]  # type: ignore[index]
            path.append(part)
    return tuple(path)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.5) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word.lower(), by_lower_case, 1, cutoff)
    return by_lower_case[found[0]] if found else None


def _all_keys(cls: type[BaseModel], depth: int = 3) -> Iterator[KeyPath]:
    for name, field in cls.model_fields.items():
        yield (name,)
        for model in models_among(leaf_types(field.annotation)) if depth else ():
            yield from ((name, *rest) for rest in _all_keys(model, depth - 1))


def _unknown_key(cls: type[BaseModel], location: Sequence[str | int], path: KeyPath) -> str:
    word = str(location[-1])
    keys = list(
        dict.fromkeys(key for model in models_among(types_at(cls, location[:-1])) for key in model.model_fields)
    )
    elsewhere = min((key for key in _all_keys(cls) if key[-1] == word), key=len, default=None)
    if (close := nearest(word, keys, 0.75 if elsewhere else 0.5)) is not None:
        return f"unknown key {dotted(path)!r}. Did you mean {close!r}?"
    hint = f" Did you mean {dotted(elsewhere)!r}?" if elsewhere else ""
    return f"unknown key {dotted(path)!r}.{hint} The keys here are: {', '.join(keys)}"


def explain(cls: type[BaseModel], data: Any, error: ValidationError) -> tuple[KeyPath, str]:
    """The likeliest cause, and its place. An unknown key comes first, as it often explains a missing one."""
    problem = max(
        error.errors(),
        key=lambda p: (p["type"] == "extra_forbidden", not p["type"].endswith("_type"), len(path_in(data, p["loc"]))),
    )
    location, value, context = problem["loc"], problem["input"], problem.get("ctx", {})
    path = path_in(data, location)
    match problem["type"]:
        case "extra_forbidden":
            return path, _unknown_key(cls, location, path)
        case "missing":
            return path, f"{dotted((*path, location[-1]))} is missing"
        case "union_tag_not_found":
            kinds = [kind for model in models_among(types_at(cls, location)) for kind in _kinds(model)]
            if isinstance(value, dict) and (typed := nearest("kind", map(str, value), 0.7)):
                return (*path, typed), f"unknown key {dotted((*path, typed))!r}. Did you mean 'kind'?"
            cause = f"it needs a kind, one of: {', '.join(kinds)}"
        case "union_tag_invalid":
            path, cause = (*path, "kind"), _not_a_choice(context["tag"], context["expected_tags"])
        case "literal_error" | "enum":
            cause = _not_a_choice(str(value), context["expected"])
        case "value_error" | "assertion_error":
            cause = str(context["error"])
        case "model_type" | "dict_type" | "model_attributes_type":
            cause = f"it should hold keys with values, not {_brief(value)}"
        case "list_type" | "tuple_type":
            cause = f"it should be a list, such as [a, b], not {_brief(value)}"
        case kind:
            cause = f"{re.sub(r'^(Input|Tuple|List|String)', 'it', problem['msg'])}, not {_brief(value)}"
            if kind in ("float_parsing", "int_parsing"):
                cause += ". Write a plain number in the key's own unit, with a point for decimals"
            elif kind == "less_than_equal" and context["le"] == 1:
                cause += ". A share runs from 0 to 1"
    return path, f"{dotted(path)}: {cause}" if path else cause


def _not_a_choice(word: str, quoted_choices: str) -> str:
    close = nearest(word, re.findall(r"'([^']*)'", quoted_choices))
    return f"{_brief(word)} is not one of {quoted_choices}" + (f". Did you mean {close!r}?" if close else "")


def _brief(value: Any) -> str:
    text = "empty" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
