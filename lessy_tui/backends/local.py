"""An Ollama on this machine that Lessy starts itself: the one on PATH, or a private copy."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.text import one_line


def private_folder() -> Path:
    return data_dir() / "ollama"


def private_program(folder: Path) -> Path | None:
    prefix = folder / "program"
    places = os.pathsep.join(str(prefix / place) for place in ("bin", "Library/bin", "Scripts"))
    found = shutil.which("ollama", path=places)
    return Path(found) if found and (prefix / "complete").exists() else None


def find_program() -> Path | None:
    on_path = shutil.which("ollama")
    return Path(on_path) if on_path else private_program(private_folder())


async def install(folder: Path, *, update: bool = False) -> Path:
    """Put conda-forge's newest Ollama in `folder`, in the build that suits this machine's GPU."""
    import rattler
    from filelock import AsyncFileLock

    downloads, complete = folder / "downloads", folder / "program" / "complete"
    async with AsyncFileLock(private_dir(folder) / "install.lock"):
        if update or private_program(folder) is None:
            try:
                records = await rattler.solve(
                    ["conda-forge"],
                    ["ollama"],
                    gateway=rattler.Gateway(cache_dir=downloads / "index"),
                    virtual_packages=rattler.VirtualPackage.detect(),
                )
                complete.unlink(missing_ok=True)
                await rattler.install(
                    records, folder / "program", cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
                )
            except Exception as error:  # rattler's exceptions share no base class.
                raise LessyError(
                    f"Ollama could not be installed from conda-forge: {one_line(str(error), 300)}\n"
                    "Check the network and try again, or install it from https://ollama.com/download."
                ) from error
            complete.touch()
    if (program := private_program(folder)) is None:
        raise LessyError(
            f"conda-forge's package has no program for this system. Delete {folder} and install Ollama from https://ollama.com/download."
        )
    return program


@contextmanager
def running(program: Path, folder: Path) -> Iterator[str]:
    """Yields the address of a server that lives as long as any Lessy is inside this block."""
    # In a session of its own, the keeper outlasts Ctrl+C and a lost terminal, and can tidy up after them.
    command = [sys.executable, "-P", "-m", "lessy_tui.backends.keeper", str(private_dir(folder)), str(program)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True) as keeper:
        assert keeper.stdout
        line = keeper.stdout.readline().decode(errors="replace").strip()
        if not line.startswith("http://"):
            raise LessyError(f"{program} did not start: {one_line(line, 300)}\nIts log is {folder / 'server.log'}.")
        yield line
