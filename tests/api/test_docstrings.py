"""Every public name is documented in numpydoc's style, and the documentation matches the code."""

import dataclasses
import doctest
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import audit

# A docstring and a summary; known sections, in order; each parameter, with its type and description, and no other;
# and what is returned.
CHECKS = {"GL06", "GL07", "GL08", "SS01", "PR01", "PR02", "PR03", "PR04", "PR07", "PR10", "RT01", "RT03", "YD01"}
FOR_THE_AUDIT = {"compute", "is_material", "show_estimate", "show_difference", "show_gaps"}  # of Metric


def public_objects():
    for name in audit.__all__:
        value = getattr(audit, name)
        path = f"{value.__module__}.{name}"
        yield path, value
        for attribute in vars(value) if inspect.isclass(value) else ():
            member = None if attribute.startswith("_") or attribute in FOR_THE_AUDIT else getattr(value, attribute)
            is_method = inspect.isroutine(member) and member.__module__ == value.__module__
            if is_method or isinstance(member, property):
                yield f"{path}.{attribute}", member


PUBLIC = dict(public_objects())


def test_the_search_finds_functions_classes_and_methods():
    names = {path.rpartition(".")[2] for path in PUBLIC}
    assert names >= {"run", "InputError", "save", "check", "to_json", "from_loss", "finding", "by_threshold"}


@pytest.mark.parametrize("path", PUBLIC)
def test_parameters_and_returns_are_documented_and_none_is_stale(path):
    value = PUBLIC[path]
    errors = {code: message for code, message in validate(path)["errors"] if code in CHECKS}
    sections = NumpyDocString(inspect.getdoc(value) or "")
    if inspect.isclass(value):
        errors.pop("PR01", None)  # users call no constructor, so a class lists its attributes
        fields = {field.name for field in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else set()
        documented = {name for entry in sections["Attributes"] for name in entry.name.split(", ")}
        assert documented <= fields | set(getattr(value, "model_fields", ()))
    elif inspect.isroutine(value):
        assert bool(sections["Returns"]) == (inspect.signature(value).return_annotation is not None)
    assert errors == {}


@pytest.mark.parametrize("path", [path for path, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")])
def test_the_examples_run(path):
    value = PUBLIC[path]
    example = doctest.DocTestParser().get_doctest(value.__doc__, dict(vars(inspect.getmodule(value))), path, None, 0)
    report = []
    assert doctest.DocTestRunner().run(example, out=report.append).failed == 0, "".join(report)
