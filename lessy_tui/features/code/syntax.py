"""Whether a file parses, and what it defines."""

import importlib
import json
import re
import tomllib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

import yaml
from tree_sitter import Language, Node, Parser

from lessy_tui.text import one_line

_GRAMMARS = {  # Each package, and its function that gives the grammar.
    **dict.fromkeys((".py", ".pyi"), ("python", "language")),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
    ".java": ("java", "language"),
}
_DATA_FORMATS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: list(yaml.compose_all(text, yaml.SafeLoader))),
}
_FUNCTIONS = (
    "function_definition", "function_declaration", "generator_function_declaration", "function_item",
    "method_definition", "method_declaration", "constructor_declaration",
)  # fmt: skip
_TYPES = (
    "class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration",
    "enum_declaration", "record_declaration", "type_alias_declaration", "type_spec", "struct_item", "enum_item",
    "trait_item",
)  # fmt: skip


@dataclass(frozen=True)
class Symbol:
    name: str
    first: int  # Lines, counted from 0.
    last: int
    is_function: bool
    owner: str = ""  # The class that it is in.


def has_grammar(name: str) -> bool:
    return PurePath(name).suffix.lower() in _GRAMMARS


def syntax_error(name: str, text: str) -> str:
    """Empty if `text` parses, or is in a language that Lessy has no parser for."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _DATA_FORMATS:
        try:
            _DATA_FORMATS[suffix](text)
        except (ValueError, yaml.YAMLError, RecursionError) as error:
            return one_line(str(error))
    elif suffix in (".py", ".pyi"):
        return _python_error(text)
    elif suffix in _GRAMMARS and (node := _tree(name, text)).has_error:
        while broken := [child for child in node.children if child.has_error]:
            node = broken[0]
        return f"line {node.start_point[0] + 1}: invalid syntax"
    return ""


def _python_error(text: str) -> str:
    # The project's Python may be 3.15, which adds lazy imports and unpacking in comprehensions.
    source = re.sub(r"(?m)^(\s*)lazy +(?=import |from )", r"\1", text.encode(errors="replace").decode())
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        if re.search("unpacking cannot be used in .*comprehension", error.msg):
            return ""
        return f"line {error.lineno}: {error.msg}"
    except (ValueError, RecursionError, MemoryError) as error:
        return one_line(str(error))
    return ""


def symbols(name: str, text: str) -> list[Symbol]:
    """Classes, types, functions and methods, but nothing that is inside a function."""
    return list(_defined(_tree(name, text), "", depth=0)) if has_grammar(name) else []


def _defined(parent: Node, owner: str, depth: int) -> Iterator[Symbol]:
    for node in parent.named_children:
        value = node.child_by_field_name("value") if node.type == "variable_declarator" else None
        is_function = node.type in _FUNCTIONS or bool(value and value.type in ("arrow_function", "function_expression"))
        named = node.child_by_field_name("name") if is_function or node.type in _TYPES else None
        name = named.text.decode(errors="replace") if named and named.text else ""
        if name:
            yield Symbol(name, node.start_point[0], node.end_point[0], is_function, owner)
        if not is_function and depth < 5:
            yield from _defined(node, name or owner, depth + 1)


def _tree(name: str, text: str) -> Node:
    return Parser(_language(*_GRAMMARS[PurePath(name).suffix.lower()])).parse(text.encode(errors="replace")).root_node


@cache
def _language(package: str, function: str) -> Language:
    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)())


def prose_lines(name: str, text: str) -> set[int]:
    """The lines that hold only a comment or a docstring, counted from 0."""
    found: set[int] = set()
    lines, nodes = text.split("\n"), [_tree(name, text)] if has_grammar(name) else []
    for node in nodes:
        is_docstring = node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
        if not (is_docstring or node.type.endswith("comment")):
            nodes += node.named_children
        elif not lines[node.start_point[0]][: node.start_point[1]].strip():
            found.update(range(node.start_point[0], node.end_point[0] + min(1, node.end_point[1])))
    return found
