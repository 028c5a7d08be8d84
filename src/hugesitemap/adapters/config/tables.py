"""A settings class as a table of the configuration, so that each setting is declared once, in its class."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, Field, fields
from functools import reduce
from os import PathLike
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

import pydantic

from ...domain.errors import ConfigurationError
from .values import AnyCase, Number, PathText, Text, checked


class Table(pydantic.BaseModel):
    # A name such as 2024 arrives from the environment as a number.
    model_config = pydantic.ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True
    )


class SettingsTable(Table):
    settings_class: ClassVar[type[Any]]
    field_of_key: ClassVar[Mapping[str, str]]

    def given(self) -> dict[str, Any]:
        """The keys that the user set, by the names of the class's fields."""
        keys = self.model_dump(exclude_unset=True, exclude_none=True)
        return {self.field_of_key.get(key, key): value for key, value in keys.items()}

    def settings(self) -> Any:
        return self.settings_class(**self.given())

    @pydantic.model_validator(mode="after")
    def _passes_its_class(self) -> SettingsTable:
        try:
            self.settings()
        except ConfigurationError as error:
            raise ValueError(str(error)) from None
        return self


def table_for(cls: type[Any], *, keys: Mapping[str, str] = {}, **types: object) -> type[SettingsTable]:
    """`keys` gives the fields that have another name in a file, and `types` the keys that have a stricter type."""
    declared = declarations(cls, fields(cls), keys=keys, **types)
    table = pydantic.create_model(cls.__name__, __base__=SettingsTable, **declared)
    table.settings_class, table.field_of_key = cls, {key: name for name, key in keys.items()}
    return table


def declarations(
    cls: type[Any], chosen: Iterable[Field[Any]], *, keys: Mapping[str, str] = {}, **types: object
) -> dict[str, Any]:
    declared: dict[str, Any] = {}
    for field in chosen:
        key = keys.get(field.name, field.name)
        annotation = SimpleNamespace(__annotations__={key: field.type})
        kind = types.get(key) or _in_a_file(get_type_hints(annotation, vars(sys.modules[cls.__module__]))[key])
        if check := field.metadata.get("check"):
            kind = Annotated[kind, checked(check)]
        declared[key] = kind, pydantic.Field(_default(field), repr=field.repr)
    return declared


def _default(field: Field[Any]) -> Any:
    if field.default_factory is not MISSING:
        return field.default_factory()
    if field.default is MISSING:
        return ...  # Pydantic's word for a required key.
    return list[object]() if field.default == () else field.default


def _in_a_file(kind: Any, text: object = Text) -> Any:
    """The type that a file gives for one that Python takes. Inside a list or table, text may be empty."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        choices: list[Any] = [_in_a_file(each, text) for each in arguments]
        if PathLike[str] in arguments:
            choices = [PathText, NoneType] if NoneType in arguments else [PathText]
        return reduce(lambda either, other: either | other, choices)
    if origin in (Sequence, list, tuple):
        return list[_in_a_file(arguments[0], str)]
    if origin in (Mapping, dict):
        return dict[str, _in_a_file(arguments[1], str)]
    if origin is Literal:
        return Annotated[kind, AnyCase]
    if kind in (int, float):
        return Annotated[kind, Number]
    return text if kind is str else kind
