"""The kinds of value that a spec holds, and how each is written down in a result."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Literal, Protocol, TypeGuard
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from audit.errors import nearest
from audit.utils.wording import IN_MEMORY

SPLITS = ("train", "validation", "test")
LOCATION = object()  # marks the type of every key that says where something is


def _text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) or hasattr(value, "dtype") else value


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict) else [value]


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    if hasattr(value, "dtype"):  # a float32 is the decimal that it prints as
        return str(value)
    return float(value.strip()[:-1]) / 100 if isinstance(value, str) and value.strip().endswith("%") else value


def _moment(value: object) -> date:
    """Parse a date or a time. A date stays a date, since it stands for the whole day."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = (date if len(value.strip()) <= 10 else datetime).fromisoformat(value.strip())
    if not isinstance(value, date) or not 1700 < value.year < 2200:
        raise ValueError("give a date as 2026-12-31, or a time as 2026-12-31T18:00")
    return value


def as_datetime(moment: date) -> datetime:
    """Return a time as it is, and a date as its midnight."""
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


Unit = Literal["hours", "days", "weeks", "months"]
_UNIT_BY_INITIAL: dict[str, Unit] = {"h": "hours", "d": "days", "w": "weeks", "m": "months"}


@dataclass(frozen=True)
class Length:
    """A stretch of calendar time."""

    amount: int
    unit: Unit

    def __str__(self) -> str:
        return f"{self.amount} {self.unit[:-1] if self.amount == 1 else self.unit}"


def parse_length(value: object) -> Length:
    """Parse a length of time, such as 30d or 2 quarters."""
    found = re.fullmatch(r"(\d{1,4})?\s*(h|hours?|d|days?|w|weeks?|mo|months?|quarters?|y|years?)", str(value).lower())
    if not found:
        raise ValueError(f"'{value}' is not a length of time. Write it as 30d, 6w or 3mo")
    amount, initial = int(found[1] or 1), found[2][0]
    if initial in "qy":
        amount, initial = min(amount, 100) * (3 if initial == "q" else 12), "m"
    return Length(amount, _UNIT_BY_INITIAL[initial])


def _window(value: object) -> Length:
    if not str(value).lower().startswith("last "):
        raise ValueError("write it as 'last month' or 'last 90d'")
    return parse_length(str(value)[5:].strip())


@dataclass(frozen=True)
class Query:
    """A source in a database."""

    sql: str
    url_env: str  # the environment variable that holds the connection URL


class HasColumns(Protocol):
    """A data frame of pandas, Polars, Dask or the like."""

    @property
    def columns(self) -> object: ...


class ArrowStream(Protocol):
    """A table that Arrow can read."""

    def __arrow_c_stream__(self) -> object: ...


InMemoryTable = HasColumns | ArrowStream
SingleSource = str | Query | InMemoryTable  # text is a file, glob, folder or URL


@dataclass(frozen=True)
class BySplit:
    """One source for each split."""

    sources: dict[str, SingleSource]  # train, validation, test
    as_written: bool  # whether the spec gives them in that order


def members(source: SingleSource | BySplit | None) -> dict[str | None, SingleSource]:
    """Return a source's parts by split, or the whole of it under None."""
    if isinstance(source, BySplit):
        return dict(source.sources.items())
    return {} if source is None else {None: source}


def _source(value: object) -> SingleSource | BySplit:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict) and {"sql", "url_env"} & set(value):
        if set(value) != {"sql", "url_env"} or not re.fullmatch(r"\w+", str(value["url_env"])):
            raise ValueError(
                "a query takes 'sql' and 'url_env', the name of the variable that holds the connection URL"
            )
        return Query(str(value["sql"]), str(value["url_env"]))
    if isinstance(value, dict) and value:
        written = {split: _source_of_split(split, source) for split, source in value.items()}
        in_order = {split: written[split] for split in SPLITS if split in written}
        return BySplit(in_order, as_written=list(in_order) == list(written))
    if _is_table(value):
        return value
    raise ValueError("give a file, glob, folder, URL, query or table, or one of these for each split")


def _source_of_split(split: object, value: object) -> SingleSource:
    if split not in SPLITS:
        raise ValueError(f"unknown key '{split}'. {nearest(str(split), [*SPLITS, 'sql'])}")
    source = _source(value)
    if isinstance(source, BySplit):
        raise ValueError("splits cannot be nested")
    return source


def _is_table(value: object) -> TypeGuard[InMemoryTable]:
    # By dir(), since asking a lazy frame for its columns would run its query.
    return hasattr(value, "__arrow_c_stream__") or "columns" in dir(value)


def _file_path(value: object) -> str:
    if not isinstance(value, str | os.PathLike) or "://" in os.fspath(value):
        raise ValueError("give a path on this machine")
    return str(os.fspath(value))


def _public_source(source: SingleSource | BySplit) -> str | dict[str, str]:
    if isinstance(source, BySplit):
        return {split: public_name(member) for split, member in source.sources.items()}
    return public_name(source)


def public_name(source: SingleSource) -> str:
    """Name a source as it may be named in public: with no folder, host, password, signature or query text."""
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
Duration = Annotated[Length, PlainValidator(parse_length), PlainSerializer(str), _STRING]
Window = Annotated[Length, PlainValidator(_window), PlainSerializer(lambda length: f"last {length}"), _STRING]
_PUBLIC = PlainSerializer(_public_source)
_AS_SOURCE = PlainValidator(_source), _PUBLIC, WithJsonSchema({"type": ["string", "object"]}), LOCATION
Source = Annotated[SingleSource | BySplit, *_AS_SOURCE]
OptionalSource = Annotated[SingleSource | BySplit | None, *_AS_SOURCE]
FilePath = Annotated[str, BeforeValidator(_file_path), _PUBLIC, LOCATION]
