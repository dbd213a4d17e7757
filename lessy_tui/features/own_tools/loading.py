"""The user's own tools: the public functions in the `tools` folder of the config folder.

Each file runs in a process of its own, so that Esc stops it, and its prints and crashes never reach the screen.
"""

import ast
import asyncio
import contextlib
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.tool import Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.paths import config_dir
from lessy_tui.settings.yaml_files import FileProblem, Stamp, files_in, stamp
from lessy_tui.text import well_formed

MAX_SECONDS = 300
MAX_REPLY_BYTES = 20_000_000


class _Worker:
    """The process that runs one file. It starts again once the file has changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: asyncio.subprocess.Process | None = None
        self._stamp: Stamp = None
        self._turn = asyncio.Lock()

    async def ask(self, name: str, arguments: dict[str, Any] | None) -> Any:
        """The function's result, or with no `arguments` its spec and effects."""
        async with self._turn:
            try:
                async with asyncio.timeout(MAX_SECONDS):
                    reply = await self._exchange({"name": name, "arguments": arguments})
            except (OSError, ValueError) as error:
                await self.close()
                cause = f"took more than {MAX_SECONDS} s" if isinstance(error, TimeoutError) else f"failed: {error}"
                raise ToolError(f"{self._path}: `{name}` {cause}.") from error
            except asyncio.CancelledError:
                await self.close()
                raise
        if "error" in reply:
            raise ToolError(str(FileProblem(self._path, reply["line"], reply["error"])), reply["brief"])
        return reply["result"]

    async def _exchange(self, request: dict[str, Any]) -> Any:
        if self._process is None or self._process.returncode is not None or self._stamp != stamp(self._path):
            await self.close()
            self._stamp = stamp(self._path)
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "lessy_tui.features.own_tools.worker", str(self._path)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                limit=MAX_REPLY_BYTES,
                start_new_session=True,
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        try:
            return json.loads(await self._process.stdout.readuntil())
        except asyncio.IncompleteReadError as error:
            raise OSError(f"its process ended with status {await self._process.wait()}") from error
        except asyncio.LimitOverrunError as error:
            raise ValueError(f"its result is over the limit of {MAX_REPLY_BYTES // 1_000_000} MB") from error

    async def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()  # The worker then ends itself and what it started.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 1)
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()


@dataclass
class _File:
    stamp: Stamp
    names: list[str] = field(default_factory=list)
    problem: str = ""
    described: dict[str, dict[str, Any]] = field(default_factory=dict)


def _read(path: Path) -> _File:
    file = _File(stamp(path))
    try:
        body = ast.parse(path.read_bytes(), str(path)).body
    except SyntaxError as error:
        file.problem = str(FileProblem(path, error.lineno, f"{error.msg}."))
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        file.problem = str(FileProblem(path, None, f"{error}."))
    else:
        functions = (node for node in body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        file.names = [function.name for function in functions if not function.name.startswith("_")]
    return file


class OwnTools:
    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}
        self._workers: dict[Path, _Worker] = {}

    def _current(self) -> dict[Path, _File]:
        paths = (path for path in files_in(config_dir() / "tools", (".py",)) if not path.name.startswith("_"))
        self._files = {
            path: known if (known := self._files.get(path)) and known.stamp == stamp(path) else _read(path)
            for path in paths
        }
        return self._files

    def names(self) -> list[str]:
        return [name for file in self._current().values() for name in file.names]

    def problems(self) -> list[str]:
        return [file.problem for file in self._current().values() if file.problem]

    async def load(self, name: str) -> Tool:
        (path, file), *others = [(path, file) for path, file in self._files.items() if name in file.names]
        if others:
            raise FileProblem(others[0][0], None, f"`{name}` is also defined in {path.name}. Rename one of them.")
        worker = self._workers.setdefault(path, _Worker(path))
        if name not in file.described:
            file.described[name] = await worker.ask(name, None)
        spec, declared = ToolSpec(name, *file.described[name]["spec"]), file.described[name]["effects"]

        async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
            return ToolOutput(well_formed(await worker.ask(name, arguments)))

        # One that declares nothing is not asked about, but may keep state, so it never runs beside another call.
        effects = Effect.CHANGES_STATE if declared is None else Effect(declared)
        return Tool(spec, run, effects | Effect.OUTSIDE_TEXT)

    async def close(self) -> None:
        for worker in self._workers.values():
            await worker.close()
