"""`audit schema`."""

import json
from typing import Annotated, Literal

from typer import Argument

from audit.cli.status import PASSED
from audit.cli.terminal import say


def schema(of: Annotated[Literal["spec", "result"], Argument(metavar="spec|result")]) -> int:
    """Prints a JSON Schema."""
    say(json_schema(of))
    return PASSED


def json_schema(of: Literal["spec", "result"]) -> str:
    """Make the JSON Schema of a spec or of result.json, from the declarations in the code."""
    from audit.result.record import Result
    from audit.spec.models import Spec

    schema = Spec.model_json_schema() if of == "spec" else Result.model_json_schema(mode="serialization")
    if of == "spec":  # a key with nothing after it counts as left out, so every optional key may be null
        for section in [schema, *schema["$defs"].values()]:
            properties = section["properties"]
            for key in properties.keys() - set(section.get("required", ())):
                shape = properties[key]
                is_nullable = "anyOf" in shape and "default" in shape and shape["default"] is None
                if not is_nullable:
                    properties[key] = {"anyOf": [shape, {"type": "null"}]}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1)
