"""Where Lessy keeps things. Nothing here creates a folder, except `private_dir`."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs


def _folder(under_home: str, platform_folder: Callable[..., Path]) -> Path:
    if home := os.environ.get("LESSY_HOME"):
        return Path(home).expanduser().absolute() / under_home
    return platform_folder("lessy", appauthor=False)


def config_dir() -> Path:
    return _folder("", platformdirs.user_config_path)


def data_dir() -> Path:
    return _folder("data", platformdirs.user_data_path)


def cache_dir() -> Path:
    return _folder("cache", platformdirs.user_cache_path)


def bundled_dir(name: str) -> Path:
    """`modules` or `themes`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    shipped = package / "bundled" / name
    return shipped if shipped.is_dir() else package.parent / name


def is_bundled(file: Path) -> bool:
    return file.parent.name in ("modules", "themes") and file.parent == bundled_dir(file.parent.name)


def private_dir(path: Path) -> Path:
    """Create `path`, readable by its owner only."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
