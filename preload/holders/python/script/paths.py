"""Turns chains of objects into paths, of which many objects share one."""

from __future__ import annotations

from .classes import type_name
from .frameworks import AUTOGRAD
from .graph import Graph
from .steps import CACHE, ENTRY, FRAME, FRAME_ATTRIBUTES, Namer, size_of

# As format::Holding::Cause.
NO_CAUSE, BY_AUTOGRAD, BY_VIEW, BY_TRACEBACK, BY_FUNCTION_CACHE, BY_HOOK, BY_GENERATOR = range(7)
OMITTED = " ... "
MAX_STEPS = 16


class Path:
    def __init__(self, before: Path | None, step: str, file: str, cause: int) -> None:
        self.before, self.step, self.file = before, step, file
        self.cause: int = (before and before.cause) or cause
        self.steps: list[Path] = [*before.steps, self] if before else [self]
        self.next: dict[str, Path] = {}
        self.objects = 0
        # If the step is into a container: the largest such.
        self.container, self.size = "", 0

    def text(self) -> str:
        return "".join(path.step for path in self.steps).replace(OMITTED + " ", OMITTED).rstrip()

    def then(self, step: str, cause: int = NO_CAUSE) -> Path:
        if step not in self.next:
            self.next[step] = Path(self, step, self.file, cause)
        return self.next[step]

    def gatherer(self) -> Path | None:
        """Return the step into a container at which the path fans out most."""
        entries = [path for path in self.steps if path.container]
        return max(entries, key=Path.fan_out) if entries else None

    def fan_out(self) -> float:
        return self.objects / max(self.steps[-2].objects, 1)


def cause_of(parent: object, step: str) -> int:
    if step == AUTOGRAD:
        return BY_AUTOGRAD
    if step == ".__traceback__" or type_name(parent) == "traceback":
        return BY_TRACEBACK
    if step.startswith(CACHE) and type_name(parent) == "_lru_cache_wrapper":
        return BY_FUNCTION_CACHE
    if step.startswith("._") and step.endswith("_hooks"):
        return BY_HOOK
    return BY_GENERATOR if type_name(parent) in FRAME_ATTRIBUTES else NO_CAUSE


class Paths:
    """`names` says how the paths of the roots begin. Any other root goes by its type."""

    def __init__(self, graph: Graph, names: dict[int, tuple[str, str]]) -> None:
        self.graph, self.names = graph, names
        self.namer = Namer()
        self.roots: dict[tuple[str, str], Path] = {}
        self.known: dict[int, Path] = {}  # By an object's id.

    def of(self, value: object) -> Path:
        chain = []
        while id(value) not in self.known and id(value) in self.graph.parents:
            chain.append(value)
            value = self.graph.parents[id(value)][0]
        if id(value) not in self.known:
            name = self.names.get(id(value), (f"<{type_name(value)}>", ""))
            self.known[id(value)] = self.roots.setdefault(name, Path(None, *name, NO_CAUSE))
            self.roots[name].objects += 1
        path = self.known[id(value)]
        for child in reversed(chain):
            parent, step = self.graph.parents[id(child)]
            earlier, path = path, self.extend(path, parent, child, step)
            path.objects += path is not earlier
            self.known[id(child)] = path
        return path

    def extend(self, path: Path, parent: object, child: object, step: str | None) -> Path:
        if path.step == AUTOGRAD:
            return path
        step = self.namer.step(parent, child) if step is None else step
        if not step:
            return path
        # A frame keeps its caller's too.
        if type(parent) is FRAME and type(child) is FRAME and path.before:
            return path.before.then(step, path.cause)
        # A linked list or a tree repeats its steps.
        repeats = [each for each in path.steps[1:] if each.step == step and step != ENTRY]
        if repeats and (len(repeats) > 1 or repeats[0].next.get(OMITTED) in path.steps):
            return repeats[0].then(OMITTED)
        if len(path.steps) > MAX_STEPS:
            return path.steps[MAX_STEPS // 2].then(OMITTED)
        longer = path.then(step, cause_of(parent, step))
        if step.endswith(ENTRY) and size_of(parent) > longer.size:
            is_cache = type_name(parent) == "_lru_cache_wrapper"
            longer.container, longer.size = (
                "functools cache" if is_cache else type_name(parent),
                size_of(parent),
            )
        return longer
