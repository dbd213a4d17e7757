"""A world as Markdown, for `/world` and `lessy worlds`."""

from collections.abc import Sequence

from lessy_tui.features.memory.facts import history_path, read_facts
from lessy_tui.features.memory.sheets import all_sheets
from lessy_tui.features.memory.worlds import World
from lessy_tui.sessions.store import Store, Summary
from lessy_tui.text import counted, printable


def sessions_of(world: World) -> list[Summary]:
    """Newest first, without those that were deleted."""
    ids = set(world.session_ids())
    with Store() as store:
        return [summary for summary in store.list() if summary.id in ids]


def contents(world: World) -> str:
    sizes = {
        "fact": len(read_facts(world.facts)),
        "sheet": len(all_sheets(world)),
        "secret": len(read_facts(world.secrets)),
        "session": len(sessions_of(world)),
    }
    return ", ".join(counted(size, noun) for noun, size in sizes.items())


def describe(world: World, reveal: bool = False) -> str:
    parts = [f"# {world.name}", f"{contents(world)}, in {world.folder}", _part("Facts", read_facts(world.facts))]
    parts += [_part(sheet.name, sheet.lines) for sheet in all_sheets(world)]
    if reveal:
        parts.append(_part("Secrets", read_facts(world.secrets)))
    parts.append(_part("Sessions", [f"{each.id} {each.title}" for each in sessions_of(world)]))
    return printable("\n\n".join(filter(None, parts)))


def history(world: World, reveal: bool = False) -> str:
    files = {"Facts": world.facts} | {sheet.name: sheet.path for sheet in all_sheets(world)}
    if reveal:
        files["Secrets"] = world.secrets
    histories = {title: history_path(path) for title, path in files.items()}
    parts = [f"## {title}\n{path.read_text('utf-8', 'replace')}" for title, path in histories.items() if path.exists()]
    return printable("\n".join(parts)).rstrip() or "Lessy has changed nothing in this world yet."


def _part(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}", *(f"- {line}" for line in lines)]) if lines else ""
