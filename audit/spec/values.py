"""The kinds of value that a spec holds, and how each is written down in a result."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from audit.errors import nearest
from audit.utils.wording import IN_MEMORY

SPLITS = ("train", "validation", "test")
LOCATION = object()  # marks the type of every key that says where something is


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) or hasattr(value, "dtype") else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict) else [value]


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    if hasattr(value, "dtype"):  # a float32 is the decimal that it prints as
        return str(value)
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


def _moment(value: Any) -> date:
    """A date stays a date: it stands for the whole day."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = (date if len(value.strip()) <= 10 else datetime).fromisoformat(value.strip())
    if not isinstance(value, date) or not 1700 < value.year < 2200:
        raise ValueError("give a date as 2026-12-31, or a time as 2026-12-31T18:00")
    return value


def as_datetime(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time())


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"'{name}' is not a time zone. Use a name such as UTC or Europe/Lisbon") from None


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding. Use a name such as utf-8, cp1252 or utf-16") from None
    return name


@dataclass(frozen=True)
class Length:
    """A stretch of calendar time."""

    amount: int
    unit: Literal["hours", "days", "weeks", "months"]

    def __str__(self) -> str:
        return f"{self.amount} {self.unit[:-1] if self.amount == 1 else self.unit}"


def parse_length(value: Any) -> Length:
    found = re.fullmatch(r"(\d{1,4})?\s*(h|hours?|d|days?|w|weeks?|mo|months?|quarters?|y|years?)", str(value).lower())
    if not found:
        raise ValueError(f"'{value}' is not a length of time. Write it as 30d, 6w or 3mo")
    amount, initial = int(found[1] or 1), found[2][0]
    if initial in "qy":
        amount, initial = min(amount, 100) * (3 if initial == "q" else 12), "m"
    units: dict[str, Any] = {"h": "hours", "d": "days", "w": "weeks", "m": "months"}
    return Length(amount, units[initial])


def _window(value: Any) -> Length:
    if not str(value).lower().startswith("last "):
        raise ValueError("write it as 'last month' or 'last 90d'")
    return parse_length(str(value)[5:].strip())


@dataclass(frozen=True)
class Query:
    sql: str
    url_env: str


@dataclass(frozen=True)
class BySplit:
    sources: dict[str, Any]  # train, validation, test
    as_written: bool  # whether the spec gives them in that order


def members(source: Any) -> dict[str | None, Any]:
    return dict(source.sources.items()) if isinstance(source, BySplit) else {None: source}


def _source(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict) and {"sql", "url_env"} & set(value):
        if set(value) != {"sql", "url_env"} or not re.fullmatch(r"\w+", str(value["url_env"])):
            raise ValueError(
                "a query takes 'sql' and 'url_env', the name of the variable that holds the connection URL"
            )
        return Query(str(value["sql"]), str(value["url_env"]))
    if isinstance(value, dict) and value:
        for split, source in value.items():
            if split not in SPLITS:
                raise ValueError(f"unknown key '{split}'. {nearest(str(split), [*SPLITS, 'sql'])}")
            if isinstance(_source(source), BySplit):
                raise ValueError("splits cannot be nested")
        sources = {split: _source(value[split]) for split in SPLITS if split in value}
        return BySplit(sources, list(sources) == list(value))
    if hasattr(value, "__arrow_c_stream__") or "columns" in dir(value):
        return value
    raise ValueError("give a file, glob, folder, URL, query or table, or one of these for each split")


def _file_path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or "://" in os.fspath(value):
        raise ValueError("give a path on this machine")
    return str(os.fspath(value))


def public_name(source: Any) -> Any:
    """What may be said of a source in public: no folder, host, password, signature or query text."""
    if isinstance(source, BySplit):
        return {split: public_name(each) for split, each in source.sources.items()}
    if isinstance(source, Query):
        return f"query {hashlib.sha256(source.sql.encode()).hexdigest()[:12]} on ${source.url_env}"
    if not isinstance(source, str):
        return IN_MEMORY
    is_link = bool(re.match("(?i)https?://", source))
    if "://" in source:
        source = re.sub(r"^.*://(.*@)?[^/]*", "", re.split(r"[?#;]", source)[0]) or "remote file"
    name = re.split(r"(?i)[/\\]|%2F", source.rstrip("/\\"))[-1]
    return "remote file" if is_link and not re.search(r"\.\w{2,8}$", name) else name  # a shared link ends in its token


_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})
_STRING = WithJsonSchema({"type": "string"})
Text = Annotated[str, BeforeValidator(_text), _SCALAR]
Number = Annotated[
    float, BeforeValidator(_number), Field(allow_inf_nan=False), WithJsonSchema({"type": ["number", "string"]})
]
Texts = Annotated[
    list[Text],
    BeforeValidator(_listed),
    WithJsonSchema({"type": ["array", "string", "number", "boolean"]}),
]
Moment = Annotated[date, PlainValidator(_moment), PlainSerializer(lambda moment: moment.isoformat()), _STRING]
Zone = Annotated[str, AfterValidator(_zone)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Window = Annotated[Length, PlainValidator(_window), PlainSerializer(lambda length: f"last {length}"), _STRING]
_PUBLIC = PlainSerializer(public_name)
Source = Annotated[Any, PlainValidator(_source), _PUBLIC, WithJsonSchema({"type": ["string", "object"]}), LOCATION]
FilePath = Annotated[str, BeforeValidator(_file_path), _PUBLIC, LOCATION]
