"""Wraps a command so that it writes only in the project and a scratch folder, and sees no network and no secret."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lessy_tui.core.tool import ToolError
from lessy_tui.features.code import toolchains
from lessy_tui.features.code.folder import VERSION_CONTROL, ProjectFolder
from lessy_tui.paths import cache_dir, config_dir, data_dir
from lessy_tui.text import one_line

SEATBELT = "/usr/bin/sandbox-exec"
_ISOLATED = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_GIT_CREDENTIALS = re.compile(rb"(?<=://)[^/\s@]+@|^\s*extraheader\s*=.*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]
    folder: Path


@dataclass
class Rules:
    root: Path
    scratch: Path
    readable: list[Path]
    read_only: list[Path] = field(default_factory=list)  # Inside the project.
    hidden: list[Path] = field(default_factory=list)


@cache
def why_no_sandbox() -> str:
    """Empty where there is one that works."""
    if sys.platform == "darwin":
        probe = [SEATBELT, "-p", "(version 1) (allow default)", "/usr/bin/true"]
    elif sys.platform != "linux":
        return "Lessy has no sandbox for this system."
    elif bubblewrap := shutil.which("bwrap"):
        probe = [bubblewrap, *_ISOLATED, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
    else:
        return "bubblewrap is not installed."
    try:
        done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"The sandbox does not start: {error}."
    return f"The sandbox does not start: {one_line(done.stderr.decode(errors='replace'))}" if done.returncode else ""


def shell(command: str) -> list[str]:
    if os.name == "nt":
        return [os.environ.get("COMSPEC", "cmd.exe"), "/c", command]
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", command]


def launch(root: Path, command: str) -> Launch:
    """With no sandbox, the command still gets no key from the environment."""
    if Path.home().resolve().is_relative_to(root):
        raise ToolError(f"{root} holds your whole home folder. Start Lessy in a project's folder to run commands.")
    scratch = _private_folder(root) / "scratch"
    scratch.mkdir(exist_ok=True)
    on_linux = sys.platform == "linux" and not why_no_sandbox()
    variables = toolchains.environment(root, "/tmp" if on_linux else str(scratch))
    if why_no_sandbox():
        return Launch(shell(command), variables, root)
    rules = _rules(root, scratch, variables)
    wrapper = _bubblewrap(rules) if on_linux else [SEATBELT, "-p", seatbelt_profile(rules)]
    return Launch([*wrapper, *shell(command)], variables, root)


@cache
def _private_folder(root: Path) -> Path:
    """One for each project, until Lessy exits."""
    folder = Path(tempfile.mkdtemp(prefix="lessy-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _rules(root: Path, scratch: Path, variables: dict[str, str]) -> Rules:
    folder = ProjectFolder(root)
    rules = Rules(root, scratch, [*toolchains.system_folders(), *toolchains.toolchain_folders(root, variables)])
    hidden = [path.resolve() for path in (config_dir(), data_dir(), cache_dir()) if path.exists()]
    if any(root.is_relative_to(own) for own in hidden):
        raise ToolError(f"{root} is in Lessy's own folder, which commands may not see.")
    for path, entry, _ in folder.everything():
        is_socket_or_pipe = not (entry.is_file() or entry.is_dir() or entry.is_symlink())
        if entry.name in VERSION_CONTROL and not entry.is_symlink():
            rules.read_only.append(path)
        elif is_socket_or_pipe or (folder.is_secret(path) and not (path / "pyvenv.cfg").exists()):
            hidden += [path.resolve()] if os.path.exists(path) else []
    visible = [root, *rules.readable]
    rules.hidden = [
        path
        for path in sorted(set(hidden))
        if any(path.is_relative_to(each) and path != each for each in visible)
        and not any(path.is_relative_to(other) and path != other for other in hidden)
    ]
    return rules


def _bubblewrap(rules: Rules) -> list[str]:
    """The sandbox starts empty, and each later mount covers the earlier ones."""
    arguments: list[str | Path] = [shutil.which("bwrap") or "bwrap", *_ISOLATED, "--proc", "/proc", "--dev", "/dev"]
    arguments += ["--bind", rules.scratch, "/tmp"]
    shown: list[Path] = []
    for path in sorted(rules.readable):
        if not any(path.is_relative_to(above) for above in shown):
            shown.append(path)
            arguments += ["--ro-bind", path, path]
    arguments += ["--bind", rules.root, rules.root]
    for path in rules.read_only:
        arguments += ["--ro-bind", path, path]
        for config in _git_configs(path):
            if cleaned := _without_credentials(config, rules.scratch.parent):
                arguments += ["--ro-bind", cleaned, config]
    empty = rules.scratch.with_name("empty")
    empty.touch()
    for path in rules.hidden:
        arguments += ["--tmpfs", path, "--remount-ro", path] if path.is_dir() else ["--ro-bind", empty, path]
    return list(map(str, [*arguments, "--remount-ro", "/", "--chdir", rules.root, "--"]))


def _git_configs(git_folder: Path) -> list[Path]:
    """The repository's own, and its submodules'."""
    configs = [git_folder / "config"]
    for folder, inner, files in (git_folder / "modules").walk():
        if "config" in files:
            configs.append(folder / "config")
            inner[:] = [name for name in inner if name == "modules"]
    return configs


def _without_credentials(git_config: Path, folder: Path) -> Path | None:
    """A copy of the file, if it has a token in a remote's address or in a header."""
    if git_config.is_symlink() or not git_config.is_file():
        return None
    cleaned, count = _GIT_CREDENTIALS.subn(b"", git_config.read_bytes())
    if not count:
        return None
    copy = folder / f"config-{git_config.stat().st_ino}"
    copy.write_bytes(cleaned)
    return copy


def seatbelt_profile(rules: Rules) -> str:
    """In a profile the last rule that matches wins."""

    def under(*paths: Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths)

    system = map(Path, ("/System", "/Library", "/Applications", "/dev", "/private/etc", "/private/var/db"))
    configs = [config for path in rules.read_only for config in _git_configs(path)]
    hidden = [*rules.hidden, *(path for path in configs if _without_credentials(path, rules.scratch.parent))]
    lines = [
        "(version 1)",
        "(deny default)",
        "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        f'(allow file-read* (literal "/") {under(*system, *rules.readable, rules.root, rules.scratch)})',
        f'(allow file-write* (literal "/dev/null") (subpath "/dev/fd") {under(rules.root, rules.scratch)})',
        f"(deny file-write* {under(rules.root / '.git', *rules.read_only)})",
        f"(deny file-read* file-write* {under(Path('/Library/Keychains'), *hidden)})",
    ]
    return "\n".join(lines)
