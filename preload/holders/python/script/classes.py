"""Reads classes through the getters of `type` itself, so that no metaclass of the program's is asked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

members_of: Callable[[type], dict[str, Any]] = vars(type)["__dict__"].__get__
bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__


def ask(getter: Callable[..., Any], *arguments: object) -> Any:
    """Return None if the getter fails, as many do for an object that is empty, deleted or unusual."""
    try:
        return getter(*arguments)
    except Exception:
        return None


def type_name(value: object) -> str:
    return name_of(type(value))


def key_of(kind: type) -> tuple[str, str]:
    """Return the class's package and its name."""
    module = ask(vars(type)["__module__"].__get__, kind)
    return module.partition(".")[0] if type(module) is str else "", name_of(kind)
