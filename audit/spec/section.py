"""What every section of a spec shares."""

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from audit.errors import nearest
from audit.spec.values import Length, Text


class Section(BaseModel):
    # Sections have comments and not docstrings, which pydantic would copy into the published JSON Schema.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        """Refuse unknown keys. A key with nothing after it counts as left out."""
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                context = {"key": str(key), "hint": nearest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return {key: value for key, value in given.items() if value is not None}


class Column(Section):
    column: Text


def as_written(value: object) -> object:
    """Turn a parsed value back into what a spec would hold."""
    if isinstance(value, Section):
        return value.model_dump(mode="json")
    return str(value) if isinstance(value, Length) else value


def mapping_or_plain(
    mapping: type[Section], parse_plain: Callable[[object], object], *json_types: str
) -> tuple[PlainValidator, PlainSerializer, WithJsonSchema]:
    """Annotate a key that takes a mapping or a plain value. Validating a union would report the errors of both."""

    def parse(value: object) -> object:
        return mapping.model_validate(value) if isinstance(value, dict) else parse_plain(value)

    return PlainValidator(parse), PlainSerializer(as_written), WithJsonSchema({"type": [*json_types, "object"]})
