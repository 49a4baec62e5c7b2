"""A breadth-first walk over the objects. Whole levels go through the collector's and the builtins' C code."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from itertools import compress

from .frameworks import Inspector

CHUNK = 64


class Graph:
    """Each walk passes over what an earlier one has reached."""

    def __init__(self, inspector: Inspector, never_entered: Iterable[object]) -> None:
        self.inspector = inspector
        self.seen = set(map(id, never_entered))
        self.kept: list[list[object]] = []  # So that no object's id is given to another.
        # By an object's id: what refers to it, with the step if only the Inspector knows of that reference.
        self.parents: dict[int, tuple[object, str | None]] = {}

    def walk(self, roots: list[object]) -> list[tuple[int, object, bool]]:
        """Return each newly reached target, its object, and whether that is a small view of it."""
        unanswered = self.inspector.targets.unanswered
        found: list[tuple[int, object, bool]] = []
        levels: list[tuple[list[object], set[int]]] = []
        level = self.unseen(roots)
        while level:
            holders: set[int] = set()
            hidden: list[tuple[str, object, object]] = []
            for value in self.known_objects(level):
                targets, references = self.inspector.inspect(value)
                hidden += [(step, value, child) for step, child in references]
                for target, is_view in targets:
                    if target in unanswered:
                        unanswered.remove(target)
                        found.append((target, value, is_view))
                        holders.add(id(value))
            levels.append((level, holders))
            self.kept.append(level)
            named: list[object] = []
            for step, value, child in hidden:
                if id(child) not in self.seen:
                    self.seen.add(id(child))
                    self.parents[id(child)] = (value, step)
                    named.append(child)
            level = self.unseen(gc.get_referents(*level)) + named
        wanted: set[int] = set()
        for depth in range(len(levels) - 1, 0, -1):
            wanted = self.find_parents(wanted | levels[depth][1], levels[depth - 1][0])
        return found

    def unseen(self, objects: list[object]) -> list[object]:
        fresh = dict(zip(map(id, objects), objects))
        for key in self.seen.intersection(fresh):
            del fresh[key]
        self.seen.update(fresh)
        return list(fresh.values())

    def known_objects(self, level: list[object]) -> list[object]:
        kinds = list(map(type, level))
        keys = list(map(id, kinds))
        self.inspector.learn(dict(zip(keys, kinds)))
        return list(compress(level, map(self.inspector.known.__contains__, keys)))

    def find_parents(self, children: set[int], level: list[object]) -> set[int]:
        """Give each child the first object of the level that refers to it, and return those objects' ids."""
        orphans = {child for child in children if child not in self.parents}
        for start in range(0, len(level), CHUNK):
            chunk = level[start : start + CHUNK]
            if not orphans:
                break
            if orphans.isdisjoint(map(id, gc.get_referents(*chunk))):
                continue
            for parent in chunk:
                for child in orphans.intersection(map(id, gc.get_referents(parent))):
                    orphans.remove(child)
                    self.parents[child] = (parent, None)
        return {id(self.parents[child][0]) for child in children if child in self.parents}
