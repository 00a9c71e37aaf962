"""No folder, password, signature or query reaches a result, however it was given."""

import json
from pathlib import Path

import pytest

import audit
from audit.spec.loading import load_spec, public_keys
from audit.spec.locations import public_overrides
from audit.spec.models import Spec
from tests.helpers import command, sound, write_spec

SECRET = "s3cr3t"
HIDING_PLACES = [
    f"https://user:{SECRET}@example.invalid/a.csv",
    f"https://example.invalid/a.csv?signature={SECRET}",
    f"https://example.invalid/a.csv;session={SECRET}",
    f"https://example.invalid/download/{SECRET}",
    f"https://example.invalid/o/{SECRET}%2Fa.csv",
    f"s3://{SECRET}/a.csv",
    f"{SECRET}/a.csv",
    f"C:\\{SECRET}\\a.csv",
    Path(SECRET, "a.csv"),
    {"sql": f"SELECT {SECRET} ORDER BY 1", "url_env": "WAREHOUSE"},
]
VALUES = [*HIDING_PLACES, *({"train": "a.csv", "test": place} for place in HIDING_PLACES)]
FULL = {
    "dataset": {"source": "a.csv", "target": "y", "id": "i", "time": "t", "entity": "e", "labels": {"source": "b.csv"}},
    "timing": {"history": [{"source": "c.csv", "features": ["x"], "time": "t"}]},
    "model": {"score": "p"},
    "challengers": [{"score": "q"}],
}
SCHEMA = Spec.model_json_schema()


def every_key(node=SCHEMA, steps=()):
    """From the published schema, which knows nothing of what is secret."""
    if "$ref" in node:
        yield from every_key(SCHEMA["$defs"][node["$ref"].split("/")[-1]], steps)
    for choice in node.get("anyOf", []):
        yield from every_key(choice, steps)
    if "$ref" in node.get("items", {}):
        yield from every_key(node["items"], (*steps, "0"))
    for name, inner in node.get("properties", {}).items():
        yield (*steps, name)
        yield from every_key(inner, (*steps, name))


def ways_to_set(steps, value):
    """By the whole dotted key, by a key within the value, and inside a mapping or list at each shorter key."""
    if isinstance(value, dict):
        yield {".".join((*steps, key)): inner for key, inner in value.items()}
    for end in range(len(steps), 0, -1):
        yield {".".join(steps[:end]): value}
        value = [value] if steps[end - 1] == "0" else {steps[end - 1]: value}


def test_an_override_of_any_key_records_no_more_than_the_spec_does():
    guarded = set()
    for steps in every_key():
        for value in VALUES:
            try:
                loaded = load_spec(FULL, {".".join(steps): value})
            except audit.InputError:
                continue
            if SECRET not in json.dumps(public_keys(loaded.spec)):  # else it is text to print, such as a title
                guarded.add(".".join(steps))
                for overrides in ways_to_set(steps, value):
                    assert SECRET not in json.dumps(public_overrides(overrides)), overrides
    assert guarded == {
        "dataset.source", "dataset.labels.source", "timing.history.0.source", "model.source", "challengers.0.source",
        "reference", "report.templates", "report.logo",
    }  # fmt: skip


def test_other_overrides_are_recorded_whatever_they_are_called():
    overrides = {
        "dataset.source.test": "april.csv",
        "timing.known_at.source": "read/at",
        "title": "A/B: 'source': web",
        "reference": None,
    }
    assert public_overrides(overrides) == overrides


def test_no_file_of_a_run_holds_the_folder_of_an_override():
    Path(SECRET).mkdir()
    sound(300).to_csv(f"{SECRET}/test.csv", index=False)
    spec = write_spec()
    settings = ["--set", "dataset.source={train: model.csv}", "--set", f"dataset.source.test={SECRET}/test.csv"]
    command("run", spec, "--out", "out", "--format", "html,pdf,json,md,junit", *settings)
    assert not any(SECRET.encode() in path.read_bytes() for path in Path("out").iterdir())
    assert SECRET not in audit.load("out/report.pdf").to_json()
    assert command("verify", "out/result.json", "--spec", spec, *settings).returncode == 0


@pytest.mark.parametrize("key", ["reference", "report.logo", "report.templates"])
def test_a_url_in_place_of_a_path_is_not_repeated_in_the_error(key):
    with pytest.raises(audit.InputError, match="give a path") as caught:
        load_spec(FULL, {key: HIDING_PLACES[0]})
    assert SECRET not in str(caught.value)
