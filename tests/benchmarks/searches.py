"""What a search for holders costs, as the searches themselves record it."""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.sampling import RunError, Work, Worker
from benchmarks.setup import MILLION, Setup
from benchmarks.table import Target, verdict

GIB = 1 << 30
REQUESTS = 5


def search(setup: Setup, worker: Worker, title: str) -> None:
    command = [str(setup.analyzer), "holders", "--format", "json", str(worker.process.pid)]
    searches = []
    for _ in range(REQUESTS):
        done = subprocess.run(command, capture_output=True, text=True)
        found = json.loads(done.stdout)["processes"][0]["holder_search"] if done.returncode == 0 else {}
        if problem := done.stderr or found["python_problem"] or found["native_problem"]:
            raise RunError(f"cudaledger holders: {problem}")
        searches.append(found)
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    resident = int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / GIB
    pause, duration = (statistics.median(each[key] for each in searches) for key in ("pause", "duration"))
    print(f"  {title}, {resident:.2f} GiB resident")
    judged = setup.handles == MILLION
    verdict(
        f"pause of {pause * 1e3:.1f} ms", pause * 1e3 / resident, "ms per GiB", Target(50) if judged else None
    )
    verdict("search", duration, "s", Target(3) if judged else None)


def searches(setup: Setup, _seconds: float) -> None:
    heap_bytes = GIB * setup.handles // MILLION
    for size in (256, 65536):
        with Worker(setup.with_holders, [setup.programs / "lean_worker"]) as worker:
            worker.time(Work("leak", 1000, 10), 0)
            worker.time(Work("hoard", heap_bytes // size, size), 0)
            search(setup, worker, f"{heap_bytes >> 20:,} MiB of heap in blocks of {size:,} B")
    command = [sys.executable, Path(__file__).with_name("objects.py"), setup.lean_driver]
    with Worker(setup.preloads[0], list(map(str, command))) as worker:
        worker.time(Work("objects", setup.handles), 0)
        search(setup, worker, f"{setup.handles:,} Python objects")
