"""One sentence for a bad setting: where it was set, what is wrong, and the nearest valid spelling."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from pydantic import AliasChoices, BaseModel, ValidationError

from ...domain.errors import ConfigurationError
from ...domain.secrets import mask
from ...domain.settings import nearest_hint
from .loader import origin_of

if TYPE_CHECKING:
    from lib_layered_config import Config
    from pydantic_core import ErrorDetails

KeyPath = Sequence[str | int]

_PLACES = {"env": "the environment", "override": "--set"}


def place_of(config: Config, key: KeyPath) -> str:
    origin = origin_of(config, key)
    return origin["path"] or _PLACES.get(origin["layer"], origin["layer"]) if origin else "the configuration"


def problem_at(config: Config, key: KeyPath, sentence: str) -> ConfigurationError:
    return ConfigurationError(mask(f"{place_of(config, key)}: {'.'.join(map(str, key))}: {sentence}"))


def first_problem(config: Config, table: KeyPath, model: type[BaseModel], error: ValidationError) -> ConfigurationError:
    # A misspelt key also makes the right one missing, and the misspelling is the cause.
    detail = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    sentence = _sentence(detail, model)
    if detail["type"] == "missing":
        return problem_at(config, (*table, *detail["loc"][:-1]), sentence)
    # A settings class checks its table as a whole, and starts its message with the key at fault.
    first_word, given = sentence.partition(" ")[0], detail["input"]
    at_fault = [first_word] if isinstance(given, dict) and first_word in given else []
    return problem_at(config, (*table, *detail["loc"], *at_fault), sentence)


def _sentence(detail: ErrorDetails, model: type[BaseModel]) -> str:
    kind, key, value = detail["type"], detail["loc"], detail["input"]
    if kind == "value_error":
        return detail["msg"].removeprefix("Value error, ")
    if kind == "missing":
        return f"the key {key[-1]!r} is missing. Add it."
    if kind == "extra_forbidden":
        known = keys_of(_table_at(model, key[:-1]))
        if key[-1] in known:
            return "this table is also given under its other name. Use one of the two."
        if key[-1] in keys_of(model):
            return "this key belongs to the table around this one. Move it above that table's first sub-table."
        return "unknown key." + (nearest_hint(str(key[-1]), known) or f" This table takes {', '.join(known)}.")
    if kind == "literal_error":
        return f"{detail['msg']}." + nearest_hint(str(value), re.findall(r"'(\w+)'", detail["msg"]))
    if kind == "list_type":
        return "give a list: [...] around values, or [[...]] around the name of a table."
    if kind == "model_type":
        return "give a table: [...] around its name, with its keys below."
    return f"{detail['msg']}."


def keys_of(model: type[BaseModel]) -> dict[str, object]:
    """Each spelling of each key, with its type."""
    return {
        str(spelling): field.annotation
        for name, field in model.model_fields.items()
        for spelling in (field.validation_alias.choices if isinstance(field.validation_alias, AliasChoices) else [name])
    }


def model_in(annotation: object) -> type[BaseModel] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(model_in, arguments)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None


def _table_at(model: type[BaseModel], key: KeyPath) -> type[BaseModel]:
    for part in key:
        model = model_in(keys_of(model).get(str(part))) or model
    return model
