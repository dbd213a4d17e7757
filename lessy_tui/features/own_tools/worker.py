"""The process that runs one file of the user's own tools: a JSON line in, a JSON line out."""

import asyncio
import inspect
import json
import os
import queue
import sys
import threading
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil
from pydantic_core import to_json

from lessy_tui.core.define import Signature
from lessy_tui.core.tool import ToolError
from lessy_tui.effects import declared


@cache
def _module(path: Path) -> ModuleType:
    module = sys.modules["own_tools"] = ModuleType("own_tools")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # Last, so that a file named `json.py` hides nothing.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _answer(path: Path, name: str, arguments: dict[str, Any] | None, runner: asyncio.Runner) -> dict[str, Any]:
    line = None
    try:
        function = getattr(_module(path), name)
        line = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_firstlineno", None)
        signature = Signature(function)
        if arguments is None:
            effects = declared(function)
            spec = [signature.spec.description, signature.spec.parameters]
            return {"result": {"spec": spec, "effects": None if effects is None else effects.value}}
        result = function(**signature.convert(arguments))
        if inspect.iscoroutine(result):
            result = runner.run(result)
        if result is None:
            result = "Done."
        return {"result": result if isinstance(result, str) else to_json(result, fallback=str).decode()}
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        brief = error.brief if isinstance(error, ToolError) else ""
        return {"error": f"{type(error).__name__}: {error}", "line": lines[-1] if lines else line, "brief": brief}


def _listen(descriptor: int, requests: queue.SimpleQueue[bytes]) -> None:
    for request in os.fdopen(descriptor, "rb"):
        requests.put(request)
    # The pipe closes however Lessy ends, so nothing outlives it, not even in the middle of a call.
    try:
        for child in psutil.Process().children(recursive=True):
            child.kill()
    finally:
        os._exit(0)


def main(path: Path) -> None:
    incoming, replies = os.dup(0), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    with asyncio.Runner() as runner:
        while True:
            print(json.dumps(_answer(path, runner=runner, **json.loads(requests.get()))), file=replies, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
