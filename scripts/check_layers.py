#!/usr/bin/env python3
"""Checks that the product's folders include each other in one direction only: check_layers.py [ROOT].

Each component has a layers.txt with one line for each folder that has sources, lowest first:

    render/text: model render    # The folders that files in render/text may include.

Folders are relative to the component, and "." is the component's own. A subfolder is a folder of its own.
A line may name only folders of earlier lines, so no cycle can be declared. Every component may include the
shared headers, which include no other component.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

SHARED = "include/internal"
COMPONENTS = (SHARED, "preload", "analyzer")
# The folders that an include may name from the repository's root.
TOP_FOLDERS = ("preload", "analyzer", "tests")
SOURCE_SUFFIXES = {".h", ".hpp", ".c", ".cc", ".cpp", ".cu", ".inc", ".S"}
INCLUDE = re.compile(r"\s*#\s*include(?:_next)?\b\s*(.*)")
HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')


@dataclass(frozen=True)
class Layer:
    line: int
    may_include: list[str]


@dataclass(frozen=True)
class Component:
    root: Path
    name: str

    @property
    def path(self) -> Path:
        return self.root / self.name

    def sources(self) -> list[Path]:
        return sorted(p for p in self.path.rglob("*") if p.suffix in SOURCE_SUFFIXES and p.is_file())

    def folder_of(self, source: Path) -> str:
        return source.parent.relative_to(self.path).as_posix()


def read_layers(component: Component) -> tuple[dict[str, Layer], list[str]]:
    """Return each folder's line in the component's layers.txt, and what is wrong with that file."""
    layers: dict[str, Layer] = {}
    problems = []
    for number, text in enumerate((component.path / "layers.txt").read_text().splitlines(), 1):
        if not (text := text.partition("#")[0].strip()):
            continue
        where = f"{component.name}/layers.txt:{number}"
        if not (found := re.fullmatch(r"([^\s:]+)\s*:(.*)", text)):
            problems.append(f'{where}: a line must have the form "folder: the folders it may include"')
            continue
        folder, names = found[1], found[2].split()
        if folder in layers:
            problems.append(f"{where}: {folder} already has line {layers[folder].line}")
            continue
        problems += [
            f"{where}: {name} is not on an earlier line, and {folder} may include only folders that are"
            for name in names
            if name not in layers
        ]
        layers[folder] = Layer(number, names)
    return layers, problems


def included_folder(root: Path, header: PurePosixPath) -> tuple[str, str] | None:
    """Return the component and folder that an include names, or None if it is not one of the project's."""
    top, *rest = header.parts
    if rest and top in TOP_FOLDERS:
        return top, PurePosixPath(*rest).parent.as_posix()
    if (root / SHARED / header).is_file() or (rest and (root / SHARED / top).is_dir()):
        return SHARED, header.parent.as_posix()
    return None


def spelling_problem(component: Component, source: Path, text: str, *, quoted: bool) -> str | None:
    """Return how an include is written so that its folder cannot be told from its text, if it is."""
    root, header = component.root, PurePosixPath(text)
    if header.is_absolute() or {".", ".."} & set(text.split("/")):
        return 'an include must not be absolute or have "." or ".." in its path'
    if header.parts[0] in ("include", "internal"):
        return f'write a shared header\'s path from {SHARED}, such as "format/records.h"'
    target = included_folder(root, header)
    if target and not quoted:
        return "write a project header in quotes, not in angle brackets"
    # The compiler looks beside the source first. CMake could also add the component to the search path.
    search = [source.parent] * quoted + [component.path] * (target is None)
    named = root / target[0] / target[1] / header.name if target else None
    if any((folder / header).is_file() and folder / header != named for folder in search):
        return 'an include must not be relative; write its full path, such as "preload/base/lock.h"'
    return None


def direction_problem(component: Component, layers: dict[str, Layer], source: Path, text: str) -> str | None:
    """Return the rule that forbids a source to include a header, if there is one."""
    target = included_folder(component.root, PurePosixPath(text))
    if target is None:
        return None
    other_component, other_folder = target
    if other_component != component.name:
        return None if other_component == SHARED else f"{component.name} must not include {other_component}"
    folder = component.folder_of(source)
    # A folder without a line is reported once, not at each of its includes.
    if folder == other_folder or folder not in layers or other_folder in layers[folder].may_include:
        return None
    rule = f"{component.name}/layers.txt:{layers[folder].line}"
    return f"{folder} may not include {other_folder}, because its line ({rule}) does not name it"


def check_source(component: Component, layers: dict[str, Layer], source: Path) -> Iterator[str]:
    for number, line in enumerate(source.read_text(errors="replace").split("\n"), 1):
        if not (include := INCLUDE.match(line)):
            continue
        where = f"{source.relative_to(component.root)}:{number}"
        if not (name := HEADER_NAME.match(include[1])):
            yield f"{where}: an include must name its header directly, not through a macro"
            continue
        text = name[1] or name[2]
        problem = spelling_problem(component, source, text, quoted=bool(name[1]))
        if problem := problem or direction_problem(component, layers, source, text):
            yield f"{where}: {name[0]}: {problem}"


def check_component(component: Component) -> Iterator[str]:
    listing = f"{component.name}/layers.txt"
    if not (component.root / listing).is_file():
        yield f"{listing}: the file is missing; every component must list its folders in one"
        return
    layers, problems = read_layers(component)
    yield from problems
    sources = component.sources()
    first_sources = {component.folder_of(source): source for source in reversed(sources)}
    for folder, layer in layers.items():
        if folder not in first_sources:
            yield f"{listing}:{layer.line}: {folder} is not a folder with sources; remove its line"
    for folder in sorted(first_sources.keys() - layers.keys()):
        yield f"{first_sources[folder].relative_to(component.root)}:1: {folder} has no line in {listing}"
    for source in sources:
        yield from check_source(component, layers, source)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    problems = [problem for name in COMPONENTS for problem in check_component(Component(root, name))]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
