"""Parsing YAML safely, and keeping the line of each key for error messages."""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from audit.errors import InputError
from audit.spec.locations import Place
from audit.spec.size import ValueCounter, too_large


def parse_yaml(content: bytes, name: str) -> tuple[object, dict[Place, int]]:
    """Return a document's value, and the line of each key and list item. Errors call the document `name`."""
    yaml = YAML(typ="safe", pure=True)  # YAML 1.2, in which `yes` is a word
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(content.decode("utf-8-sig"))
        if root is None:
            return None, {}
        lines = {}
        for node, place, line in _walk(root, (), None, ValueCounter()):
            if line is not None:
                lines[place] = line
            if _would_lose_its_spelling(node):
                node.tag = "tag:yaml.org,2002:str"  # a key that wants a number still reads it as one
        return yaml.constructor.construct_document(root), lines
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise too_large() from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise InputError(_explain(error, name)) from None


def _walk(
    node: Node, place: Place, line: int | None, counter: ValueCounter
) -> Iterator[tuple[Node, Place, int | None]]:
    """Yield a node and all below it, each with its place and, unless it is a key, the line that introduces it."""
    counter.count(len(place))
    yield node, place, line
    if isinstance(node, MappingNode):
        for key, value in node.value:
            name = str(key.value) if isinstance(key, ScalarNode) else "?"
            yield from _walk(key, (*place, "?"), None, counter)
            yield from _walk(value, (*place, name), key.start_mark.line + 1, counter)
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _walk(item, (*place, str(index)), item.start_mark.line + 1, counter)


def _would_lose_its_spelling(node: Node) -> bool:
    """Tell whether a node is a number other than a plain integer. Version 3.10 is not 3.1."""
    if isinstance(node, MappingNode) or not str(node.tag).endswith((":int", ":float")):
        return False
    return not re.fullmatch(r"0|-?[1-9]\d*", node.value)


def _explain(error: Exception, name: str) -> str:
    """Word a syntax error. The parser's own message quotes the line, which may hold a password."""
    mark = getattr(error, "problem_mark", None)
    problem, _, _ = str(getattr(error, "problem", None) or error).partition(" with value ")
    where = f"{name}, line {mark.line + 1}" if mark else name
    return (
        f"{where}: not valid YAML ({problem}). Indent with spaces, not tabs, and put single quotes around "
        "values that hold *, %, : or \\."
    )
