"""Decorators with which the user's own tools say what they do, so that Lessy asks before it runs them."""

from collections.abc import Callable
from typing import Any

from lessy_tui.core.tool import Effect


def reads[F: Callable[..., Any]](function: F) -> F:
    """It reads private files or accounts."""
    return _declare(function, Effect.READS)


def writes[F: Callable[..., Any]](function: F) -> F:
    """It changes something: a file, a database, a device."""
    return _declare(function, Effect.WRITES)


def sends[F: Callable[..., Any]](function: F) -> F:
    """Its arguments leave the machine."""
    return _declare(function, Effect.SENDS)


def declared(function: Callable[..., Any]) -> Effect | None:
    return getattr(function, "lessy_effects", None)


def _declare[F: Callable[..., Any]](function: F, effect: Effect) -> F:
    vars(function)["lessy_effects"] = effect | (declared(function) or Effect.NONE)
    return function
