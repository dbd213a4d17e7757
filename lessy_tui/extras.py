"""Packages that only one rare command needs, and that a plain install leaves out."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from lessy_tui.errors import LessyError


def require_extra(extra: str, package: str, purpose: str) -> None:
    if find_spec(package):
        return
    # Naming the package itself works however Lessy was installed: from a wheel, a checkout or a git URL.
    declared = (line.partition(";")[0].strip() for line in requires("lessy-tui") or ())
    wanted = shlex.quote(next((line for line in declared if line.startswith(package)), package))
    python = shlex.quote(sys.executable)
    command = f"{python} -m pip install {wanted}" if find_spec("pip") else f"uv pip install --python {python} {wanted}"
    raise LessyError(f"{purpose} needs the extra lessy-tui[{extra}], which is not installed. Add it with: {command}")
