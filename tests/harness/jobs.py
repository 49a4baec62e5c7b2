"""Runs the programs of tests/fixtures/jobs, and makes ledgers look as if they came from other machines."""

import struct
from pathlib import Path

from harness.paths import JOBS

SCREEN_LINES = 45

# The offset and size of two checksummed parts of the header, and the offsets of fields in them.
IDENTITY, JOB_INFO = (24, 152), (232, 216)
START_AT, HOST_AT, PID_AT, FAMILY_AT, RANK_AT = 40, 104, 28, 256, 336


def marked_line(program: str, mark: str) -> str:
    """Return FILE:LINE of the line in a job's script that ends with the comment `mark`."""
    lines = (JOBS / program).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))
    return f"{program}:{number}"


def write_checksum(data: bytearray, start: int, size: int) -> None:
    value = size
    for number, word in enumerate(struct.unpack_from(f"<{size // 8}Q", data, start)):
        value = (value ^ (word if number else word >> 32)) * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    struct.pack_into("<I", data, start, value % 2**32 or 1)


def copy_to_host(ledger: Path, target: Path, host: str, *, skew: int = 0, rank: int | None = None) -> None:
    """Copy a ledger as pid 7 of another host, whose clock is `skew` seconds ahead."""
    data = bytearray(ledger.read_bytes())
    (start,) = struct.unpack_from("<Q", data, START_AT)
    struct.pack_into("<Q", data, START_AT, start + skew * 1_000_000)
    struct.pack_into("<I", data, PID_AT, 7)
    struct.pack_into("72s", data, HOST_AT, host.encode())
    if rank is not None:
        struct.pack_into("<QQ", data, FAMILY_AT, rank + 1, rank + 1)
        struct.pack_into("<i", data, RANK_AT, rank)
    write_checksum(data, *IDENTITY)
    write_checksum(data, *JOB_INFO)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Most of a small ledger is zeros.
    with target.open("wb") as file:
        for at in range(0, len(data), 4096):
            if data.count(0, at, at + 4096) != 4096:
                file.seek(at)
                file.write(data[at : at + 4096])
        file.truncate(len(data))
