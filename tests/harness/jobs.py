"""Runs the programs of tests/fixtures/jobs, and makes ledgers look as if they came from other machines."""

import json
import struct
import sys
from pathlib import Path

from harness.product import Json, Product
from harness.scenario import FIXTURES

FOLDER = FIXTURES / "jobs"
PYTHON = [sys.executable, "-B"]
SCREEN_LINES = 45

# Each is an offset and a size in the header.
IDENTITY, MEMBERSHIP = (24, 152), (232, 216)
START_AT, HOST_AT, PID_AT, FAMILY_AT, RANK_AT = 40, 104, 28, 256, 336


def place(program: str, mark: str) -> str:
    """Return FILE:LINE of the line that ends in a comment."""
    lines = (FOLDER / program).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))
    return f"{program}:{number}"


def blamed(item: Json) -> str:
    frame = item["frames"][item["blame"]]
    return f"{Path(frame['file'] or '').name}:{frame['line']}"


def buffers(group: Json) -> dict[str, Json]:
    """Return a merged group's findings of device memory, by their blamed line."""
    return {blamed(found): found for found in group["findings"] if found["kind"] == "device_memory"}


def read(product: Product, *arguments: str | Path) -> Json:
    done = product.cli("report", "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return dict(json.loads(done.stdout))


def seal(data: bytearray, start: int, size: int) -> None:
    value = size
    for number, word in enumerate(struct.unpack_from(f"<{size // 8}Q", data, start)):
        value = (value ^ (word if number else word >> 32)) * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    struct.pack_into("<I", data, start, value % 2**32 or 1)


def transplant(ledger: Path, target: Path, host: str, *, skew: int = 0, rank: int | None = None) -> None:
    """Copy a ledger as pid 7 of another host, whose clock is `skew` seconds ahead."""
    data = bytearray(ledger.read_bytes())
    (start,) = struct.unpack_from("<Q", data, START_AT)
    struct.pack_into("<Q", data, START_AT, start + skew * 1_000_000)
    struct.pack_into("<I", data, PID_AT, 7)
    struct.pack_into("72s", data, HOST_AT, host.encode())
    if rank is not None:
        struct.pack_into("<QQ", data, FAMILY_AT, rank + 1, rank + 1)
        struct.pack_into("<i", data, RANK_AT, rank)
    seal(data, *IDENTITY)
    seal(data, *MEMBERSHIP)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Most of a small ledger is zeros.
    with target.open("wb") as file:
        for at in range(0, len(data), 4096):
            if data.count(0, at, at + 4096) != 4096:
                file.seek(at)
                file.write(data[at : at + 4096])
        file.truncate(len(data))
