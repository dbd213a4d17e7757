import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]


def project_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported():
    for file in (ROOT / "lessy_tui").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_what_is_imported_is_declared_and_nothing_else():
    packages = {name.partition(".")[0] for name in imported()} - sys.stdlib_module_names - {"lessy_tui"}
    providers = packages_distributions()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = set(map(project_name, [*project["dependencies"], *extras["pdf"], *extras["speech"]]))
    grammars = {name for name in declared if name.startswith("tree-sitter-")}  # Imported by a name that is computed.
    assert {project_name(providers[package][0]) for package in packages} == declared - grammars
