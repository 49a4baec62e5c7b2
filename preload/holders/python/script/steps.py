"""Names a reference from one object to another as source code would. It never uses a value or a key."""

from __future__ import annotations

import gc
import sys
from typing import Any

from .classes import ask, bases_of, key_of, members_of, type_name

ENTRY = "[*]"
CLOSURE = " -> closure"
CACHE = " -> cache"
# An object with more attributes than this is used as a table, and their names are the program's data.
MAX_ATTRIBUTES = 200
FRAME = type(sys._getframe())
# The compiled getters of other modules' types may do anything.
PLAIN_MODULES = ("builtins", "functools", "collections", "_asyncio")
CONTAINERS = {("builtins", name) for name in ("list", "dict", "tuple", "set", "frozenset")} | {
    ("collections", "deque"),
    ("numpy", "ndarray"),
}
PLAIN_CONTAINERS = set(map(id, (list, dict, tuple)))
FRAME_ATTRIBUTES = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}


def container_base(value: object) -> Any:
    """Return the builtin container that the object is, or None."""
    for base in bases_of(type(value)):
        if key_of(base) in CONTAINERS:
            return base
    return None


def size_of(container: object) -> int:
    if type_name(container) == "_lru_cache_wrapper":
        return int(ask(lambda: vars(type(container))["cache_info"](container).currsize) or 0)
    return int(ask(lambda: container_base(container).__len__(container)) or 0)


def attribute_step(name: object, among: int) -> str:
    return f".{name}" if type(name) is str and name.isidentifier() and among <= MAX_ATTRIBUTES else ".*"


def variable_steps(variables: dict[str, Any], holder: object) -> dict[int, str]:
    """A variable that an inner function shares is reached through its cell."""
    steps = {id(value): f" -> {name}" for name, value in reversed(list(variables.items()))}
    for cell in gc.get_referents(holder):
        if type_name(cell) == "cell":
            steps[id(cell)] = steps.get(id(ask(getattr, cell, "cell_contents")), "")
    return steps


class Namer:
    def __init__(self) -> None:
        self.steps: dict[int, dict[int, str]] = {}  # By the ids of a parent and a child.
        self.fields: dict[int, list[tuple[str, Any]]] = {}  # By the id of a type.
        # The dictionaries of attributes, and the tuples of cells, with the names of those.
        self.namespaces: dict[int, tuple[str, ...]] = {}

    def step(self, parent: object, child: object) -> str:
        """It is empty if a path need not show the child."""
        if id(type(parent)) in PLAIN_CONTAINERS and id(parent) not in self.namespaces:
            return ENTRY
        if id(parent) not in self.steps:
            self.steps[id(parent)] = ask(self.name_children, parent) or {}
        named = self.steps[id(parent)].get(id(child))
        if named is not None:
            return named
        if type(child) is FRAME:
            return f" -> {child.f_code.co_name}()"
        if type_name(parent) in ("cell", "traceback", "mappingproxy"):
            return ""
        if type_name(parent) == "_lru_cache_wrapper":
            return CACHE if type(child) is dict and size_of(child) == size_of(parent) else CACHE + ENTRY
        if child is type(parent):
            return ".__class__"
        return ENTRY if container_base(parent) else f" -> {type_name(child)}"

    def name_children(self, parent: Any) -> dict[int, str]:
        if id(parent) in self.namespaces:
            if type(parent) is tuple:
                return {id(cell): f" -> {name}" for cell, name in zip(parent, self.namespaces[id(parent)])}
            return self.attributes(parent)
        if type(parent) is FRAME:
            self.namespaces[id(parent.f_globals)] = ()
            return variable_steps(dict(parent.f_locals), parent)
        if type_name(parent) in FRAME_ATTRIBUTES:
            frame = getattr(parent, FRAME_ATTRIBUTES[type_name(parent)])
            call = f" -> {frame.f_code.co_name}()"
            return {key: call + step for key, step in variable_steps(dict(frame.f_locals), parent).items()}
        if type_name(parent) in ("cell", "traceback"):
            return {}
        steps = {}
        for name, field in self.fields_of(parent):
            value = ask(field.__get__, parent)
            steps[id(value)] = f".{name}"
            if name == "__closure__" and value:
                self.namespaces[id(value)] = parent.__code__.co_freevars
                steps[id(value)] = CLOSURE
            if name == "__dict__":
                # A class shows its dictionary only through a proxy.
                namespace = value if type(value) is dict else gc.get_referents(value)[0]
                self.namespaces[id(namespace)] = ()
                # Newer versions keep the attributes in the object itself.
                steps.update({**self.attributes(namespace), id(namespace): ""})
        return steps

    def attributes(self, namespace: dict[Any, object]) -> dict[int, str]:
        return {
            id(value): attribute_step(name, len(namespace))
            for name, value in reversed(list(namespace.items()))
        }

    def fields_of(self, value: object) -> list[tuple[str, Any]]:
        """Return the slots and compiled getters of the object's type that run no code of the program's."""
        if id(type(value)) not in self.fields:
            self.fields[id(type(value))] = [
                (name, field)
                for base in reversed(bases_of(type(value)))
                for name, field in list(members_of(base).items())
                if type_name(field) in ("member_descriptor", "_tuplegetter")
                or (
                    type_name(field) == "getset_descriptor"
                    and (name == "__dict__" or key_of(base)[0] in PLAIN_MODULES)
                )
            ]
        return self.fields[id(type(value))]
