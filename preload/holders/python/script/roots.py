"""Where paths begin: modules' variables, frames' variables, and objects that neither leads to."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .classes import ask

MODULE = type(sys)
read_namespace: Callable[[object], dict[str, Any]] = vars(MODULE)["__dict__"].__get__


def namespace_of(module: object) -> dict[str, Any]:
    """A lazy module would import itself if it were asked in the usual way."""
    return read_namespace(module) if issubclass(type(module), MODULE) else {}


def file_of(namespace: dict[str, Any]) -> object:
    """Python deletes a script's __file__ when the script has run, but its loader still knows."""
    loader = namespace.get("__loader__")
    is_plain = type(loader) is sys.modules["_frozen_importlib_external"].SourceFileLoader
    return namespace.get("__file__", vars(loader).get("path") if is_plain else None)


class Variables:
    """The program's own variables, and those of libraries."""

    def __init__(self) -> None:
        self.own: list[object] = []
        self.of_libraries: list[object] = []
        # By an object's id: how a path begins, and in which file.
        self.names: dict[int, tuple[str, str]] = {}
        self.namespaces: list[object] = []
        self.standard_library = (
            str(namespace_of(sys.modules.get("os")).get("__file__", "<")).rpartition("/")[0] + "/"
        )

        modules = [sys.modules.get("__main__"), *sys.modules.values()]
        self.namespaces += [module for module in modules if issubclass(type(module), MODULE)]
        frames = list(live_frames())
        spaces = {
            id(space): space
            for space in [*map(namespace_of, modules), *(frame.f_globals for frame in frames)]
        }
        self.namespaces += spaces.values()
        for own in (True, False):
            for space in spaces.values():
                module, file = space.get("__name__"), file_of(space)
                is_main = type(module) is str and module in ("__main__", "__mp_main__")
                if (is_main or self.is_own(file)) == own:
                    self.add(own, f"{module}." if type(module) is str and not is_main else "", file, space)
            for frame in frames:
                code = frame.f_code
                if self.is_own(code.co_filename) == own and frame.f_locals is not frame.f_globals:
                    self.add(own, f"{code.co_name}() -> ", code.co_filename, ask(dict, frame.f_locals) or {})

    def is_own(self, file: object) -> bool:
        return type(file) is str and not (
            "-packages/" in file or file.startswith(("<frozen ", self.standard_library))
        )

    def add(self, own: bool, prefix: str, file: object, variables: dict[str, Any]) -> None:
        short_file = file.rpartition("/")[2] if type(file) is str else ""
        (self.own if own else self.of_libraries).extend(variables.values())
        for name, value in variables.items():
            if id(value) not in self.names:
                is_name = type(name) is str and name.isidentifier()
                self.names[id(value)] = (prefix + (name if is_name else "[*]"), short_file)


def live_frames() -> Iterator[FrameType]:
    """The frames of every thread, and those of the exception that ended the program; the outermost first."""
    for innermost in sys._current_frames().values():
        frames = []
        frame: FrameType | None = innermost
        while frame is not None:
            if not frame.f_code.co_filename.startswith("<cudaledger "):
                frames.append(frame)
            frame = frame.f_back
        yield from reversed(frames)
    traceback = getattr(sys, "last_traceback", None)
    while traceback is not None:
        yield traceback.tb_frame
        traceback = traceback.tb_next


def held_from_outside(objects: list[object]) -> list[object]:
    """Return those with more references than the others have to them, as the garbage collector finds out.

    Nothing else of ours may refer to them.
    """
    inside: dict[int, int] = {}
    for key in map(id, gc.get_referents(*objects)):
        inside[key] = inside.get(key, 0) + 1
    objects.append([])
    counts = list(map(sys.getrefcount, objects))
    objects.pop()
    return [value for value, count in zip(objects, counts) if count - counts[-1] > inside.get(id(value), 0)]
