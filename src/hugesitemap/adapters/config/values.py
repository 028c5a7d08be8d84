"""The types of single settings. The checks are the domain's, so files and the Python API agree."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from datetime import date, datetime, timezone
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from ...domain.errors import ConfigurationError
from ...domain.locations import check_output
from ...domain.sections import Section
from ...domain.settings import check_changefreq, check_fraction
from ...domain.urls import folder_url, spell


def checked(check: Callable[[Any, str], object]) -> AfterValidator:
    """Call `check` with the value and its key. Pydantic records where a `ValueError` arose, and no other error."""

    def validate(value: object, info: ValidationInfo) -> object:
        try:
            if value is not None:
                check(value, info.field_name or "")
        except ConfigurationError as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def _check_text(value: str, key: str) -> None:
    if not value.strip() or "\0" in value:
        raise ConfigurationError(f"{key} is empty or holds a NUL. Give a value.")


def _check_regex(value: str, key: str) -> None:
    try:
        re.compile(value)
    except re.error as error:
        raise ConfigurationError(f"{key} is {value!r}, which is no regular expression: {error}.") from None


def _check_web_url(value: str, key: str) -> None:
    if not value.strip().lower().startswith(("http://", "https://")) or spell(value) is None:
        raise ConfigurationError(f"{key} is {value!r}. Give an http:// or https:// address with no password.")


def _check_loc(value: str, key: str) -> None:
    if not value.startswith("/"):
        _check_web_url(value, key)


def _moment(value: object) -> date | str:
    from ...domain.rows.dates import read_lone_date

    if read_lone_date(str(value), timezone.utc) is None:
        raise ValueError(f"lastmod is {value!r}. Give a date such as 2026-03-04 or 2026-03-04T05:06:07Z.")
    return value if isinstance(value, date) else str(value)


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false.")
    return value


def _false_is_none(value: object) -> object:
    return None if value is False or (isinstance(value, str) and value.lower() == "false") else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Number = BeforeValidator(_no_boolean)

Text = Annotated[str, checked(_check_text)]
PathText = Annotated[Text, AfterValidator(lambda path: os.path.expanduser(path))]
OutputPath = Annotated[PathText, checked(check_output)]
Regex = Annotated[str, checked(_check_regex)]
FolderUrl = Annotated[str, checked(folder_url)]
Loc = Annotated[str, checked(_check_loc)]
Moment = Annotated[datetime | date | str, PlainValidator(_moment)]
Fraction = Annotated[float, Number, checked(check_fraction)]
NumberOrFalse = Annotated[Annotated[float, Number] | None, BeforeValidator(_false_is_none)]
Changefreq = Annotated[str, AnyCase, checked(lambda value, _: check_changefreq(value))]
Count = Annotated[int, Field(ge=1), Number]
SectionName = Annotated[str, checked(lambda name, _: Section(name, match=""))]
