"""This module checks JSON against a pydantic model, and reports the problems to the file's Document.

pydantic's messages quote their input, which may be a secret, so only the type and place of each error are used.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from pimask.config.document import Document
from pimask.config.limits import MAX_PROBLEMS, MAX_RULES
from pimask.config.outline import Path
from pimask.config.spelling import is_slip, nearest
from pimask.config.syntax import is_comment

Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0)]
Names = Annotated[list[str], Field(max_length=MAX_RULES)]

_SHAPES = {
    "string_type": '"…"',
    "bool_type": "true | false",
    "int_type": "0 | 1 | 2 …",
    "list_type": "[…]",
    "dict_type": "{…}",
    "model_type": "{…}",
}


class Model(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, alias_generator=to_camel, hide_input_in_errors=True)

    closed: ClassVar[bool] = False  # Whether an unknown key is an error rather than a warning.
    has_comments: ClassVar[bool] = True

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []


M = TypeVar("M", bound=Model)


def validate(document: Document, model: type[M], raw: Any, path: Path = ()) -> M | None:
    """Report unknown keys and wrong values. Return the model, or None if a value is wrong."""
    report_unknown_keys(document, model, raw, path)
    try:
        return model.model_validate(raw)
    except ValidationError as failure:
        _report_values(document, model, raw, path, failure)
        return None


def salvage(document: Document, model: type[M], raw: dict[str, Any]) -> M:
    """Validate, but always return a model made of the sound keys, so that later checks can report too."""
    return validate(document, model, raw) or model.model_validate(_sound_part(model, raw))


def report_unknown_keys(document: Document, model: type[Model], raw: Any, path: Path, *, fatal: bool = False) -> None:
    if isinstance(raw, list):
        for index, item in enumerate(raw[:MAX_RULES]):
            report_unknown_keys(document, model, item, (*path, index))
    if not isinstance(raw, dict):
        return
    declared = _keys(model)
    is_error = model.closed or fatal
    report = document.error if is_error else document.warn
    reported = document.errors if is_error else document.warnings
    for key, value in raw.items():
        if key in declared:
            if inner := declared[key]:
                report_unknown_keys(document, inner, value, (*path, key))
        elif len(reported) < MAX_PROBLEMS and not (model.has_comments and is_comment(key)):
            meant = nearest(key, declared)
            if key == "rules":  # Rules in the wrong place would protect nothing, so this is always an error.
                document.error("config-unknown-key", (*path, key), hint=meant)
            elif is_slip(key, meant):
                report("config-mistyped-key", (*path, key), field=key, hint=meant)
            else:
                report("config-unknown-key", (*path, key), hint=meant)


def _sound_part(model: type[Model], raw: dict[str, Any]) -> dict[str, Any]:
    sound = {}
    for key in raw.keys() & _keys(model):
        inner = _keys(model)[key]
        value = _sound_part(inner, raw[key]) if inner and isinstance(raw[key], dict) else raw[key]
        with suppress(ValidationError):
            model.model_validate({key: value})
            sound[key] = value
    return sound


@cache
def _keys(model: type[Model]) -> dict[str, type[Model] | None]:
    """Map each key of the model to the model of the objects under it, if there is one."""
    return {field.alias or name: next(_models(field.annotation), None) for name, field in model.model_fields.items()}


def _models(annotation: Any) -> Iterator[type[Model]]:
    arguments = get_args(annotation)
    if not arguments and isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in arguments:
        yield from _models(argument)


def _report_values(document: Document, model: type[Model], raw: Any, base: Path, failure: ValidationError) -> None:
    places: dict[Path, list[ErrorDetails]] = {}
    for error in failure.errors(include_url=False):
        places.setdefault(_path_in(raw, error), []).append(error)
    # pydantic reports an error for each branch of a union. The deepest is from the branch that the user meant.
    passed = {path[:length] for path in places for length in range(len(path))}
    for path, errors in places.items():
        if path not in passed:
            cause, hint = _explain(errors)
            code = "CONFIG_LIMIT" if cause == "config-too-many" else "CONFIG_SCHEMA"
            document.error(cause, (*base, *path), code=code, field=_field(model, path) or str(base[0]), hint=hint)


def _path_in(raw: Any, error: ErrorDetails) -> Path:
    """Return the error's path in the JSON, without the names of union branches that pydantic puts into it."""
    path: list[str | int] = []
    for step in error["loc"]:
        if (isinstance(raw, dict) and step in raw) or (isinstance(raw, list) and isinstance(step, int)):
            path.append(step)
            raw = raw[step]  # type: ignore[index]
    return (*path, error["loc"][-1]) if error["type"] == "missing" else tuple(path)


def _field(model: type[Model], path: Path) -> str:
    """Return the last key on the path that the model declares. Any other key is the user's, and may be a secret."""
    field = ""
    inner: type[Model] | None = model
    for step in path:
        if inner and isinstance(step, str) and step in _keys(inner):
            field, inner = step, _keys(inner)[step]
    return field


def _explain(errors: list[ErrorDetails]) -> tuple[str, str]:
    """Return the cause and the hint for all the errors at one place."""
    shapes: list[str] = []
    for error in errors:
        bounds = error.get("ctx", {})
        match error["type"]:
            case "missing":
                return "config-missing", ""
            case "string_too_short" | "too_short":
                return "config-empty", ""
            case "too_long":
                return "config-too-many", str(bounds["max_length"])
            case "greater_than_equal":
                return "config-too-low", str(bounds["ge"])
            case "less_than_equal":
                return "config-too-high", str(bounds["le"])
            case "string_type" if type(error["input"]) in (int, float):
                return "config-number-for-text", ""
            case "literal_error":
                shapes += re.findall(r'"[^"]*"|\d+', bounds["expected"].replace("'", '"'))
            case kind if kind in _SHAPES:
                shapes.append(_SHAPES[kind])
    return "config-wrong-type", " | ".join(dict.fromkeys(shapes))
