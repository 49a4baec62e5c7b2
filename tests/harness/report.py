"""Picks findings, frames and totals out of a JSON report."""

from pathlib import Path

from harness.product import Json


def findings(process: Json) -> list[Json]:
    """Return the sites and errors that the report puts before the user; an error's type is under "error"."""
    sites = [s for s in process["sites"] if s["status"] in ("unreleased", "reclaimed") or s["growing"]]
    sites = [site for site in sites if not site.get("explained_by")]
    return sites + [{**error, "error": error["type"]} for error in process["errors"]]


def blamed_frame(finding: Json) -> Json:
    frames, index = finding["frames"], finding.get("blame")
    return dict(frames[index]) if index is not None and 0 <= index < len(frames) else {}


def blamed_location(finding: Json) -> str:
    """Return FILE:LINE of the blamed frame, without the file's folder."""
    frame = finding["frames"][finding["blame"]]
    return f"{Path(frame['file'] or '').name}:{frame['line']}"


def blamed_lines(process: Json) -> dict[str | None, int | None]:
    """Return the line that is blamed in each function."""
    frames = [site["frames"][site["blame"]] for site in process["sites"]]
    return {frame["function"]: frame["line"] for frame in frames}


def buffers_by_line(group: Json) -> dict[str, Json]:
    """Return a merged group's findings of device memory, by their blamed location."""
    return {blamed_location(found): found for found in group["findings"] if found["kind"] == "device_memory"}


def unreleased(process: Json, kind: str, measure: str = "bytes") -> int:
    return sum(s[measure] for s in process["sites"] if (s["kind"], s["status"]) == (kind, "unreleased"))


def gaps(process: Json) -> dict[str, list[str]]:
    return {gap["type"]: gap["details"] for gap in process["gaps"]}
