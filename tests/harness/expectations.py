"""Compares the findings of a JSON report with what a scenario expects."""

import json
import operator
import re
from collections.abc import Iterable
from pathlib import Path

from harness.product import Json
from harness.report import blamed_frame, findings
from harness.scenario import Expectation

COMPARISONS = {"=": operator.eq, ">=": operator.ge, "<=": operator.le}
SUMMED = ("count", "bytes", "owned_bytes")
SHOWN = ("error", "kind", "status", "api", "device", "growing", *SUMMED)


def line_in(frame: Json, source: Path) -> int:
    return int(frame.get("line") or 0) if Path(frame.get("file") or "").name == source.name else 0


def innermost_line(finding: Json, source: Path) -> int:
    return next(filter(None, (line_in(frame, source) for frame in finding["frames"])), 0)


def describe(finding: Json) -> str:
    return " ".join(f"{name}={finding[name]}" for name in SHOWN if name in finding)


def merge_by_line(found: Iterable[Json], source: Path) -> list[Json]:
    """Sum the findings that share a line, since a loop may be unrolled or reached through several stacks."""
    merged: dict[tuple[object, ...], Json] = {}
    for finding in found:
        entry: Json = {**finding, "line": innermost_line(finding, source)}
        key = tuple(entry.get(name) for name in ("line", "kind", "status", "error"))
        if earlier := merged.get(key):
            entry |= {name: entry[name] + earlier[name] for name in SUMMED if name in entry}
            entry["growing"] = entry.get("growing") or earlier.get("growing")
        merged[key] = entry
    return list(merged.values())


def satisfies(finding: Json, conditions: str) -> bool:
    for condition in conditions.split():
        name, sign, text = re.split(r"([<>]?=)", condition)
        wanted = json.loads(text) if re.fullmatch(r"\d+|true|false", text) else text
        if finding.get(name) is None or not COMPARISONS[sign](finding[name], wanted):
            return False
    return True


def differences(processes: list[Json], source: Path, expectations: list[Expectation]) -> list[str]:
    """Return one line for each finding that is unexpected or blames the wrong frame, and each one missing."""
    found = [finding for process in processes for finding in findings(process)]
    problems = [
        f"line {innermost_line(finding, source)}: {describe(finding)} blames {blamed_frame(finding)}"
        for finding in found
        if ("status" in finding or "blame" in finding)
        and line_in(blamed_frame(finding), source) != innermost_line(finding, source)
    ]
    missing = list(expectations)
    for finding in merge_by_line(found, source):
        matches = [e for e in missing if e.line == finding["line"] and satisfies(finding, e.conditions)]
        if matches:
            missing.remove(matches[0])
        else:
            problems.append(f"line {finding['line']}: got    {describe(finding)}")
    return problems + [f"line {e.line}: wanted {e.conditions}" for e in missing]
