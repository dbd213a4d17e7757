"""What a module file must ask before it may do."""

import hashlib

from lessy_tui.core.module import Entry, Module
from lessy_tui.core.tool import Approval
from lessy_tui.links import is_private_source
from lessy_tui.settings.config import Config
from lessy_tui.text import one_line


def module_approval(entry: Entry, config: Config) -> Approval | None:
    """The question to ask before `entry` runs, if it wants more than any module gets."""
    wishes = [wish for module in entry.steps for wish in _wishes(module, config)]
    if entry.bundled or not wishes:
        return None
    detail = "\n".join(f"- {one_line(wish, 500)}" for wish in wishes)
    version = hashlib.sha256(f"{entry.digest}{wishes}".encode()).hexdigest()[:32]
    return Approval(
        "module",
        f"Trust the module {entry.name}?",
        f"{entry.path} wants to:\n{detail}",
        key=f"{entry.path} {version}",
        choices=("no", "once", "always"),
        asked_once=True,
    )


def _wishes(module: Module, config: Config) -> list[str]:
    sources = [*module.sources, *module.new_items_from]
    wishes = [f"read {source}" for source in sources if is_private_source(source, config.web.allow_hosts)]
    if server := module.backend:
        key = f", with the key in ${server.api_key_env}" if server.api_key_env else ""
        wishes.append(f"send the conversation to {server.url or 'the default ' + server.kind + ' address'}{key}")
    if module.allow_composed_urls:
        wishes.append("fetch addresses that the model composes, without asking")
    return wishes
