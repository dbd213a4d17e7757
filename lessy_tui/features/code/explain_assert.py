"""Runs a Python script and, if a bare `assert` in it fails, prints the values that it compared.

It is handed as text to the project's own Python, so it imports nothing of Lessy's and keeps to old syntax.
"""

from __future__ import annotations

import ast
import os
import sys
import traceback


def explain(error: AssertionError) -> None:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    with open(frame.f_code.co_filename, "rb") as file:
        tree = ast.parse(file.read())
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or line):
            print("Lessy: assert", ast.unparse(node.test))
            sides = [node.test.left, *node.test.comparators] if isinstance(node.test, ast.Compare) else [node.test]
            for side in sides:
                if any(isinstance(part, (ast.Call, ast.Name)) for part in ast.walk(side)):
                    value = eval(ast.unparse(side), {**frame.f_globals, **frame.f_locals})
                    print("Lessy: but", ast.unparse(side)[:100], "is", repr(value)[:200])


if __name__ == "__main__":
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    try:
        with open(sys.argv[0], "rb") as script:
            exec(compile(script.read(), sys.argv[0], "exec"), {"__name__": "__main__", "__file__": sys.argv[0]})
    except AssertionError as failure:
        explain(failure)
