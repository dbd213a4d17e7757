"""Whether a turn was answered without something that its module requires."""

from lessy_tui.core.history import Turn
from lessy_tui.core.module import Module


def failed_sources(turn: Turn, module: Module) -> list[str]:
    """What was to be read before the answer and was not, and the tools in `steps` that never succeeded."""
    failed = [
        next((value for value in exchange.call.arguments.values() if isinstance(value, str)), exchange.call.name)
        for exchange in turn.gathered
        if exchange.result and not exchange.result.ok
    ]
    for name in dict.fromkeys(module.steps):
        results = [result for result in turn.results if result.name == name]
        if results and not any(result.ok for result in results):
            failed.append(name)
    return failed
