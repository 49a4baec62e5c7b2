"""Finds the shortest path to each target, from the program's own variables if there is one."""

from __future__ import annotations

from .classes import type_name
from .frameworks import Inspector, readable_packages
from .graph import Graph
from .paths import BY_VIEW, NO_CAUSE, Path, Paths
from .roots import Variables, held_from_outside
from .steps import container_base
from .targets import POOLS, Targets

# As format::Holding::Type.
NAMED, GARBAGE, OUTSIDE_PYTHON = 2, 3, 4


def search(everything: list[object], table: bytes, has_older: bool) -> bytes:
    """`everything` has the objects that the collector knows, and is emptied."""
    targets = Targets(table, has_older)
    inspector = Inspector(targets)
    variables = Variables()
    graph = Graph(inspector, variables.namespaces)
    found = [(NAMED, graph.walk(variables.own)), (NAMED, graph.walk(variables.of_libraries))]

    unnamed = [value for value in everything if id(value) not in graph.seen]
    everything.clear()
    outside = held_from_outside(unnamed)
    handles = set(map(id, graph.known_objects(outside)))
    # These are on the interpreter's own stack, or belong to compiled code.
    found.append((NAMED, graph.walk([value for value in outside if id(value) not in handles])))
    compiled = [target for target, _, _ in graph.walk(outside)]
    # A path through a garbage cycle is best begun at an instance of a class.
    handles = set(map(id, graph.known_objects(unnamed)))
    garbage = [value for value in unnamed if id(value) not in graph.seen and id(value) not in handles]
    instances = [value for value in garbage if not container_base(value) and type_name(value) != "cell"]
    found += [(GARBAGE, graph.walk(roots)) for roots in (instances, garbage, unnamed)]

    paths = Paths(graph, variables.names)
    holders: dict[tuple[int, Path, int], list[int]] = {}
    for kind, objects in found:
        for target, value, is_view in objects:
            path = paths.of(value)
            holders.setdefault((kind, path, path.cause or is_view * BY_VIEW), []).append(target)
    # That no array was found for a block means something only if that framework's arrays can be read.
    readable = readable_packages()
    compiled += [target for target in targets.unanswered if POOLS[targets.pools[target]] in readable]
    holders[OUTSIDE_PYTHON, Path(None, "", "", NO_CAUSE), NO_CAUSE] = compiled
    return encode(holders, targets)


def encode(holders: dict[tuple[int, Path, int], list[int]], known: Targets) -> bytes:
    """The first field is for a problem. The largest come first, in case there is no room for all."""
    fields: list[object] = [""]
    for (kind, path, cause), targets in sorted(holders.items(), key=lambda item: -len(item[1])):
        gatherer = path.gatherer()
        container = (gatherer.container, gatherer.size) if gatherer else ("", 0)
        older = [known.spans[target] for target in targets if target >= len(known.values)]
        fields += [
            kind,
            cause,
            path.text(),
            path.file,
            *container,
            len(older),
            sum(older),
            len(targets),
            *targets,
        ]
    return "".join(str(field).replace("\0", "") + "\0" for field in fields).encode(errors="replace")
