"""What every section of a spec shares."""

from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from audit.errors import nearest
from audit.spec.values import (
    Length,
    Text,
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                context = {"key": str(key), "hint": nearest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return {key: value for key, value in given.items() if value is not None}


class Column(Section):
    column: Text


def either(mapping: type[Section], plain: Any, plain_type: str | list[str]) -> tuple[Any, ...]:
    """A key that takes a plain value or a mapping. A union would report the errors of both."""

    def parse(value: Any) -> Any:
        return mapping.model_validate(value) if isinstance(value, dict) else plain(value)

    def write(value: Any) -> Any:
        if isinstance(value, Section):
            return value.model_dump(mode="json")
        return str(value) if isinstance(value, Length) else value

    kinds = [plain_type] if isinstance(plain_type, str) else plain_type
    return PlainValidator(parse), PlainSerializer(write), WithJsonSchema({"type": [*kinds, "object"]})
