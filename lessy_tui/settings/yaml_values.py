"""Reads YAML nodes as the types that a pydantic model expects, so that `name: No` is text and `LOW` is `low`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.constructor import SafeConstructor

from lessy_tui.suggest import did_you_mean, fold, same_name
from lessy_tui.text import one_line

Place = tuple[str | int, ...]

_WORD_LIST = re.compile(r"[\w.:*-]+(?:\s*,\s*[\w.:*-]+)+,?")
_COLOUR = re.compile(r"\s*(#[0-9a-fA-F]{3,8})(?:\s+#.*)?\s*")
_SHAPES = {
    "model_type": "should be `key: value` lines",
    "dict_type": "should be `key: value` lines",
    "list_type": "should be a list",
    "string_type": "should be text. If it is, put it in quotes",
    "bool_parsing": "should be true or false",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number",
}


class Misfit(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


@cache
def _choices(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type."""
    if get_origin(annotation) is Annotated:
        return _choices(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return tuple(choice for member in get_args(annotation) for choice in _choices(member))
    return (annotation,)


@cache
def _fields(model: type[BaseModel]) -> dict[str, tuple[str, Any]]:
    model.model_rebuild()
    fields = ((field.alias or name, field.annotation) for name, field in model.model_fields.items())
    return {fold(name): (name, annotation) for name, annotation in fields}


def _pairs(node: MappingNode) -> Iterator[tuple[ScalarNode, Node]]:
    """A mapping's own pairs, then those that `<<` merges in and that they do not override."""
    merged: list[Node] = []
    seen: dict[str, int] = {}
    for key, value in node.value:
        if not isinstance(key, ScalarNode):
            raise Misfit(_line(key), "A key must be plain text. Put text that has braces or brackets in quotes.")
        if key.tag.endswith(":merge"):
            merged += value.value if isinstance(value, SequenceNode) else [value]
        elif key.value in seen:
            raise Misfit(_line(key), f"`{key.value}` is already set on line {seen[key.value]}.")
        else:
            seen[key.value] = _line(key)
            yield key, value
    for base in merged:
        if not isinstance(base, MappingNode):
            raise Misfit(_line(base), "`<<` merges `key: value` lines only.")
        for key, value in _pairs(base):
            if key.value not in seen:
                seen[key.value] = _line(key)
                yield key, value


class _Reader:
    def __init__(self, source: list[str]) -> None:
        self._source = source
        self.lines: dict[Place, int] = {}

    def value(self, node: Node, annotation: Any, place: Place) -> Any:
        """None for an empty value. A shape that does not fit is passed on, for pydantic to name."""
        self.lines.setdefault(place, _line(node))
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise Misfit(_line(node), "YAML tags are not supported. If this is text, put it in quotes.")
        choices = _choices(annotation)
        inner = {get_origin(choice): get_args(choice) for choice in choices}
        item = (inner.get(list) or inner.get(tuple) or (None,))[0]
        model = next((choice for choice in choices if type(choice) is type(BaseModel)), None)
        if isinstance(node, SequenceNode):
            return self._items(node.value, item or Any, place)
        if isinstance(node, MappingNode):
            if model:
                return self._model(node, model, place)
            if item and dict not in inner:
                return self._items([node], item, place)
            pairs = list(_pairs(node))
            if str in choices and node.flow_style and len(pairs) == 1 and pairs[0][1].value == "":
                return f"{{{pairs[0][0].value}}}"  # `query: {input}`
            entry = inner.get(dict, (str, Any))[1]
            values = {key.value: self.value(value, entry, (*place, key.value)) for key, value in pairs}
            return {key: value for key, value in values.items() if value is not None or entry is Any}
        assert isinstance(node, ScalarNode)
        if node.tag.endswith(":null"):
            # To YAML, an unquoted `#ff8800` is a comment.
            rest = "".join(self._source[node.end_mark.line : node.end_mark.line + 1])[node.end_mark.column :]
            colour = _COLOUR.fullmatch(rest) if str in choices and not node.value else None
            return colour[1] if colour else None
        text: str = node.value
        if Any in choices:
            return self._typed(node)
        if str in choices:
            return text
        if not (text := text.strip()):
            return None
        if item:
            parts = text.split(",") if _WORD_LIST.fullmatch(text) else text.splitlines()
            nodes = (ScalarNode(node.tag, part.strip(), node.start_mark, node.end_mark) for part in parts if part)
            return self._items(nodes, item, place)
        words = [word for choice in choices if get_origin(choice) is Literal for word in get_args(choice)]
        spellings = {str(word): word for word in words}
        return spellings.get(same_name(text, spellings) or "", text)

    def _typed(self, node: ScalarNode) -> Any:
        if not node.tag.endswith((":int", ":float", ":bool")):
            return node.value
        try:
            return SafeConstructor().construct_object(node)
        except ValueError, LookupError:
            return node.value

    def _items(self, nodes: Iterable[Node], annotation: Any, place: Place) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            self.lines[*place, len(items)] = _line(node)
            if (item := self.value(node, annotation, (*place, len(items)))) is not None or annotation is Any:
                items.append(item)
        return items

    def _model(self, node: MappingNode, model: type[BaseModel], place: Place) -> dict[str, Any]:
        fields, values = _fields(model), {}
        for key, value in _pairs(node):
            name, annotation = fields.get(fold(key.value), (key.value, Any))
            if fold(name) not in fields and model.model_config.get("extra") == "forbid":
                hint = did_you_mean(name, (known for known, _ in fields.values()))
                raise Misfit(_line(key), f"There is no key `{one_line(name, 60)}`.{hint}")
            if name in values:
                raise Misfit(_line(key), f"`{name}` is already set on line {self.lines[*place, name]}.")
            self.lines[*place, name] = _line(key)
            values[name] = self.value(value, annotation, (*place, name))
        return {name: value for name, value in values.items() if value is not None}


def _explain(failure: ValidationError, lines: dict[Place, int]) -> Misfit:
    def place_of(location: Place) -> Place:
        return next(location[:size] for size in range(len(location), -1, -1) if location[:size] in lines)

    errors = failure.errors()
    place = place_of(errors[0]["loc"])
    if errors[0]["type"] == "missing":
        return Misfit(lines[place], f"`{errors[0]['loc'][-1]}` is missing.")
    # A union fails once for each of its members.
    wishes = [
        _SHAPES.get(error["type"]) or re.sub(r"^(Input|String|List|Value error,) ", "", error["msg"]).rstrip(".")
        for error in errors
        if place_of(error["loc"]) == place
    ]
    subject = ".".join(part for part in place if isinstance(part, str))
    given = errors[0]["input"]
    found = f", not `{one_line(given, 60)}`" if isinstance(given, str) and wishes[0].startswith("should be") else ""
    wish = ", or ".join(dict.fromkeys(wishes)).replace("or should be", "or")
    if not wish.startswith("should"):
        return Misfit(lines[place], f"`{subject}`: {wish}." if subject else f"{wish}.")
    return Misfit(lines[place], f"{f'`{subject}`' if subject else 'This'} {wish}{found}.")


def fit[M: BaseModel](node: Node | None, model: type[M], source: list[str]) -> tuple[M, dict[Place, int]]:
    reader = _Reader(source)
    try:
        values = reader.value(node, model, ()) if node else {}
        return model.model_validate(values), reader.lines
    except ValidationError as failure:
        raise _explain(failure, {(): 1} | reader.lines) from None
    except RecursionError:
        raise Misfit(reader.lines[()], "Its aliases are nested too deeply.") from None
