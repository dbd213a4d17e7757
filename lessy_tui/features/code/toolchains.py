"""What a sandboxed command may see outside the project: the system, the toolchains, and a few variables."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt/homebrew", "/nix/store",
    "/nix/var/nix/profiles", "/gnu/store", "/snap", "/run/current-system", "/home/linuxbrew/.linuxbrew",
)  # fmt: skip
# The rest of /etc can hold keys, and Lessy may be run by a user who can read them.
_ETC = (
    "alternatives", "ld.so.*", "ld-musl*", "passwd", "group", "nsswitch.conf", "hosts", "localtime", "timezone",
    "os-release", "lsb-release", "debian_version", "ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs",
    "ca-certificates*", "crypto-policies", "fonts", "mime.types", "services", "protocols", "terminfo", "locale*",
    "python3*", "java*", "maven/m2.conf", "maven/logging", "perl", "php", "R", "mono",
)  # fmt: skip
# Under the home folder. Each is code and packages, without the settings beside it that may hold a token.
_USERS_OWN = (
    ".pyenv", ".rbenv", ".nvm", ".volta", ".asdf", ".sdkman", ".rustup", ".cargo/registry", ".cargo/git", ".ghcup",
    ".opam", ".bun", ".dotnet", ".rye", ".tool-versions", "go/pkg", ".m2/repository", ".nuget/packages",
    ".local/pipx", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/share/mise",
    ".local/share/fnm", ".local/share/pnpm", ".local/share/virtualenvs", ".local/share/hatch",
    ".cache/pypoetry/virtualenvs", ".virtualenvs",
)  # fmt: skip
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_(?:ROOT|VERSION)"
    r"|NVM_DIR|NODE_PATH|GO(?:ROOT|PATH|MODCACHE)|(?:CARGO|RUSTUP|JAVA|GEM)_HOME|RUSTUP_TOOLCHAIN|GEM_PATH"
    r"|CC|CXX|(?:LD_LIBRARY|LIBRARY|PKG_CONFIG)_PATH|SDKROOT|DEVELOPER_DIR|SYSTEMROOT|COMSPEC|PATHEXT|USERPROFILE"
)
PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "PYTHONUNBUFFERED": "1"}


def environment(root: Path, scratch: str) -> dict[str, str]:
    """Only variables that are known to hold no key. The project's own tools come first on the PATH."""
    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    path = variables.get("PATH", os.defpath).split(os.pathsep)
    if (root / "node_modules/.bin").is_dir():
        path.insert(0, str(root / "node_modules/.bin"))
    if venv := virtual_environment(root):
        path.insert(0, str(venv / ("Scripts" if os.name == "nt" else "bin")))
        variables["VIRTUAL_ENV"] = str(venv)
    variables |= {"PATH": os.pathsep.join(path), "TMPDIR": scratch}
    variables |= {"XDG_CACHE_HOME": f"{scratch}/cache", "npm_config_cache": f"{scratch}/cache/npm"}
    # Python trusts a .pyc of the same size and second, so a quick edit could be tested as the old code.
    return variables | PLAIN_OUTPUT | {"PYTHONDONTWRITEBYTECODE": "1"}


def virtual_environment(root: Path) -> Path | None:
    return next((root / name for name in (".venv", "venv", "env") if (root / name / "pyvenv.cfg").is_file()), None)


def system_folders() -> list[Path]:
    settings = [path for pattern in _ETC for path in Path("/etc").glob(pattern)]
    return [path for path in [*map(Path, _SYSTEM), *settings] if path.exists()]


def toolchain_folders(root: Path, variables: dict[str, str]) -> list[Path]:
    """Never the home folder or one above the project, since those hold more than tools."""
    home = Path.home()
    folders = [home / name for name in _USERS_OWN]
    named = ("PYENV_ROOT", "NVM_DIR", "GOROOT", "GOMODCACHE", "RUSTUP_HOME", "JAVA_HOME", "GEM_HOME")
    folders += [Path(variables[name]) for name in named if variables.get(name)]
    for entry in filter(os.path.isabs, variables["PATH"].split(os.pathsep)):
        folders += _installation(Path(entry), root)
    if os.path.isabs(variables.get("CARGO_HOME", "")):
        folders += [Path(variables["CARGO_HOME"], name) for name in ("registry", "git")]
    found = {each for folder in folders if os.path.exists(folder) for each in (folder.absolute(), folder.resolve())}
    return sorted(
        folder
        for folder in found
        if not (home.resolve().is_relative_to(folder.resolve()) or root.is_relative_to(folder.resolve()))
        and not folder.is_relative_to(root)
        and not any(folder.is_relative_to(system) for system in _SYSTEM)
    )


def _installation(programs: Path, root: Path) -> Iterator[Path]:
    """A folder on the PATH, with the libraries that its programs need."""
    prefix = programs.parent
    if os.path.exists(prefix / "pyvenv.cfg") or os.path.exists(prefix / "conda-meta"):
        yield prefix
        base = Path(os.path.realpath(programs / "python")).parent
        if base != programs and base.name == "bin" and any(base.parent.glob("lib/python3*/os.py")):
            yield from (base, base.parent / "lib", base.parent / "include")
    if programs.is_relative_to(root):
        return  # A command could have made it a link to any folder.
    yield programs
    if programs.name == "bin":
        yield from (prefix / name for name in ("lib", "lib64", "libexec", "include"))
