"""What the user has agreed to, and what a module file must ask before it may do."""

import asyncio
import hashlib
import ipaddress
from urllib.parse import urlsplit

from lessy_tui.config import Config
from lessy_tui.harness.modules import Entry, Module
from lessy_tui.harness.tool import Approval, AskUser
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.text import one_line
from lessy_tui.yaml_files import read_text

_HOLD_UNTIL_EXIT = ("search", "folder", "module")
_LOCAL_SUFFIXES = (".local", ".localhost", ".lan", ".home", ".internal", ".arpa")


class Approvals:
    """An "always" is a line in `approvals.txt`, which the user can delete to take it back."""

    def __init__(self, ask: AskUser) -> None:
        self._ask = ask
        self._file = data_dir() / "approvals.txt"
        self._until_exit: set[str] = set()
        self._one_at_a_time = asyncio.Lock()

    def holds(self, approval: Approval) -> bool:
        if approval.key is None:
            return False
        line = _line(approval)
        return line in self._until_exit or line in self._granted()

    def _granted(self) -> list[str]:
        return read_text(self._file).splitlines() if self._file.exists() else []

    async def check(self, approval: Approval) -> bool:
        async with self._one_at_a_time:
            if self.holds(approval):
                return True
            choice = await self._ask(approval)
            if choice == "always":
                self.grant(approval)
            elif choice == "once" and approval.kind in _HOLD_UNTIL_EXIT:
                self._until_exit.add(_line(approval))
            return choice != "no"

    def grant(self, approval: Approval) -> None:
        if approval.key is not None and not self.holds(approval):
            private_dir(self._file.parent)
            replace_file(self._file, "\n".join([*self._granted(), _line(approval), ""]).encode())


def _line(approval: Approval) -> str:
    return f"{approval.kind} {approval.key!a}"


def module_approval(entry: Entry, config: Config) -> Approval | None:
    """The question to ask before `entry` runs, if it wants more than any module gets."""
    wishes = [wish for module in entry.steps for wish in _wishes(module, config)]
    if entry.bundled or not wishes:
        return None
    detail = "\n".join(f"- {one_line(wish, 500)}" for wish in wishes)
    version = hashlib.sha256(f"{entry.digest}{wishes}".encode()).hexdigest()[:32]
    question = f"Trust the module {entry.name}?"
    return Approval("module", question, f"{entry.path} wants to:\n{detail}", f"{entry.path} {version}")


def _wishes(module: Module, config: Config) -> list[str]:
    wishes = [f"read {source}" for source in module.sources if is_private_source(source, config)]
    if server := module.backend:
        key = f", with the key in ${server.api_key_env}" if server.api_key_env else ""
        wishes.append(f"send the conversation to {server.url or 'the default ' + server.kind + ' address'}{key}")
    if module.allow_composed_urls:
        wishes.append("fetch addresses that the model composes, without asking")
    return wishes


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_private_source(source: str, config: Config) -> bool:
    """A file, or an address that is plainly local. Other names meet the download guard when they resolve."""
    if not is_url(source):
        return True
    host = ""
    try:
        host = urlsplit(source).hostname or ""
        local = not ipaddress.ip_address(host).is_global
    except ValueError:
        local = "." not in host or host.endswith(_LOCAL_SUFFIXES)
    return local and host not in config.web.allow_hosts
