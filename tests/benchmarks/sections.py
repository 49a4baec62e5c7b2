"""The benchmarks themselves, and their targets."""

import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

from benchmarks.sampling import Command, RunError, Samples, Tool, Work, Worker, interleave, time_google_case
from benchmarks.searches import searches
from benchmarks.setup import MILLION, Setup
from benchmarks.table import Target, added, ratio, show, verdict

PYTHON_WORKER = [sys.executable, str(Path(__file__).with_name("python_worker.py"))]
RECORDER = Tool("PyTorch's recorder", variables={"RECORD_MEMORY_HISTORY": "1"})
TRAINING_PROCESSES = 4
MIB = 1 << 20


@dataclass(frozen=True)
class Row:
    """Its target is for the ratio to no tool; with a `base`, for the ratio of the time added to each."""

    title: str
    work: Work
    target: Target | None = None
    base: Work | None = None


def call_rows(setup: Setup, gpu: bool, brief: bool = False) -> list[Row]:
    """The ratios to no tool have targets only on a GPU, since the lean driver takes almost no time."""

    def on_gpu(must: float, aim: float) -> Target | None:
        return Target(must, aim) if gpu else None

    event, ordered, live, stacks = Work("event"), Work("stream_ordered"), setup.handles, setup.handles // 100
    rows = [
        Row("event create and destroy", event, on_gpu(1.4, 1.25)),
        Row("stream-ordered allocate and free, 4 KiB", ordered, on_gpu(1.17, 1.10)),
        Row("cudaMalloc and cudaFree, 256 B", Work("device_memory"), on_gpu(1.05, 1.02)),
    ]
    if gpu:
        rows += [Row("kernel launch", Work("launch")), Row("copy of 256 B on the device", Work("copy"))]
        # The real driver lets one thread in at a time, and the wait hides what any tool adds.
        rows.append(Row("event pair, 8 threads", Work(event.name, threads=8)))
    else:
        rows.append(Row("event pair, 8 threads", Work(event.name, threads=8), Target(2, 1.2), event))
        rows.append(Row("stream-ordered, 8 threads", Work(ordered.name, threads=8), Target(2, 1.2), ordered))
        one, two = Work("devices", 1), Work("devices", 2)
        rows.append(Row("choosing a device, and an event pair", one))
        rows.append(Row("the same on two devices in turn", two, Target(1.2), one))
    for end in ("inner", "outer"):
        title = f"event pair, {stacks:,} stacks in turn that differ in their {end} frames"
        rows.append(Row(title, Work(f"{end}_stacks", stacks), on_gpu(3, 2)))
    rows.append(Row("event pair from stacks never seen before", Work("new_stacks")))
    patterns = {
        "beside_live": "event pair beside {:,} live ones",
        "replace_oldest": "replacing the oldest of {:,} live events",
        "replace_random": "replacing any of {:,} live events",
    }
    # On a GPU, making and destroying a million events takes seconds.
    patterns = dict(list(patterns.items())[: 1 if brief else None])
    rows += [Row(title.format(100), Work(name, 100)) for name, title in patterns.items()]
    for name, title in patterns.items():
        target = Target(2.5, 1.5) if name == "replace_random" else Target(2, 1.3)
        rows.append(Row(title.format(live), Work(name, live), target, Work(name, 100)))
    return rows


def run_rows(setup: Setup, rows: Sequence[Row], measure: Callable[[Work], Samples]) -> None:
    results: dict[Work, Samples] = {}
    for row in rows:
        samples = results[row.work] = measure(row.work)
        show(row.title, samples)
        for name in (tool.name for tool in setup.preloads):
            if row.base:
                growth = added(samples, name) / added(results[row.base], name)
                verdict(name, growth, "times as much added", row.target)
            elif row.target:
                verdict(name, ratio(samples, name), "times no tool", row.target)


@contextmanager
def workers(tools: Sequence[Tool], command: Command) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        yield [stack.enter_context(Worker(tool, command)) for tool in tools]


def take_turns(running: list[Worker], seconds: float, work: Work, turn: float = 0.004) -> Samples:
    """All workers prepare the work at once. Peer tools skip the large sizes, which take them minutes."""
    running = [w for w in running if w.process.poll() is None or not w.tool.is_peer]
    running = [w for w in running if not w.tool.is_peer or work.size <= 10_000 or seconds >= 5]
    for worker in running:
        worker.ask(work, 0)
    for worker in list(running):
        try:
            worker.answer()
        except RunError as error:
            if not worker.tool.is_peer:
                raise
            print(f"    failed under {error}")
            running.remove(worker)
    for worker in running:
        if "LD_PRELOAD" in worker.tool.variables:
            worker.ledger()

    def time_next(turns: Iterator[Worker]) -> float:
        return next(turns).time(work, turn)

    turns = {tool: cycle([w for w in running if w.tool is tool]) for tool in (w.tool for w in running)}
    return interleave({tool: partial(time_next, its) for tool, its in turns.items()}, seconds)


def gpu_calls(setup: Setup, seconds: float) -> None:
    rows = call_rows(setup, gpu=True, brief=seconds < 30)
    with workers([*setup.own, *setup.gpu_peers], [setup.programs / "gpu/worker"]) as running:
        run_rows(setup, rows, partial(take_turns, running, seconds / 2 / len(rows)))


def lean_calls(setup: Setup, seconds: float) -> None:
    rows = call_rows(setup, gpu=False)
    share = seconds / (len(rows))
    cases = setup.programs / "google_cases"
    if not cases.exists() or setup.handles != MILLION:
        with workers(setup.own, [setup.programs / "lean_worker"]) as running:
            run_rows(setup, rows, partial(take_turns, running, share))
        return

    def measure(work: Work) -> Samples:
        return interleave({t: partial(time_google_case, t, cases, work, 0.02) for t in setup.own}, share)

    run_rows(setup, rows, measure)


def host_heap(setup: Setup, seconds: float) -> None:
    peers = [Tool("heaptrack", ["heaptrack"], is_peer=True)] if shutil.which("heaptrack") else []
    rows = {
        "malloc and free, 256 B": Work("malloc"),
        "the same on 2 threads": Work("malloc", threads=2),
        "replacing any of 4,096 blocks of 16 B to 4 KiB": Work("malloc_mixed"),
        "operator new and delete, 256 B": Work("new"),
    }
    tools = [setup.no_tool, setup.with_heap, setup.with_holders, *peers]
    with workers(tools, [setup.programs / "lean_worker"]) as running:
        # The samples cost most once there is a ledger to write them to.
        take_turns(running, 0, Work("event"))
        for title, work in rows.items():
            show(title, samples := take_turns(running, seconds / len(rows), work))
            verdict(setup.with_heap.name, ratio(samples, setup.with_heap.name), "times no tool", Target(1.5))
            if "heaptrack" in samples:
                share = ratio(samples, setup.with_holders.name) / ratio(samples, "heaptrack")
                verdict(setup.with_holders.name, share, "times heaptrack", Target(0.2))


def attach_to(setup: Setup, worker: Worker, *options: str) -> float:
    """Return the milliseconds for which any of its threads was stopped."""
    command = [str(setup.analyzer), "attach", "-o", str(worker.folder), *options, str(worker.process.pid)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RunError(f"cudaledger attach: {done.stderr}")
    return float(re.findall(r"pause of ([\d.]+) ms", done.stderr)[0])


def attaching(setup: Setup, seconds: float) -> None:
    attached, preloaded = Tool("attached"), setup.preloads[0]
    program = setup.programs / ("gpu/worker" if (setup.programs / "gpu/worker").exists() else "lean_worker")
    with workers([setup.no_tool, preloaded, attached], [program]) as running:
        take_turns(running, 0, Work("event"))
        pauses = [attach_to(setup, running[-1], "--duration", "1ms") for _ in range(10)]
        verdict("the longest of 11 pauses", max(*pauses, attach_to(setup, running[-1])), "ms", Target(100))
        for title, name in (
            ("event create and destroy", "event"),
            ("cudaMalloc and cudaFree", "device_memory"),
        ):
            show(title, samples := take_turns(running, seconds / 2, Work(name)))
            verdict(
                "attached",
                ratio(samples, attached.name) / ratio(samples, preloaded.name),
                "times preloaded",
                None,
            )


def many_processes(setup: Setup, seconds: float) -> None:
    """Processes share nothing of the preload's, so any slowdown here comes from the machine."""
    processors = sorted(os.sched_getaffinity(0), reverse=True)
    processors = (processors[::2] if len(processors) >= 16 else processors * 8)[:8]
    program = setup.programs / "lean_worker"

    def all_at_once(running: list[Worker]) -> float:
        for worker in running:
            worker.ask(Work("event"), 0.02)
        return statistics.mean(worker.answer() for worker in running)

    with ExitStack() as stack:
        samplers = {}
        for tool in setup.own:
            running = [
                stack.enter_context(Worker(tool, ["taskset", "-c", str(p), program])) for p in processors
            ]
            samplers[tool] = partial(all_at_once, running)
        show("event pair, 8 processes of one thread", interleave(samplers, seconds))


def training_step(setup: Setup, seconds: float) -> None:
    """Equal processes can differ in speed, so each tool has several, and there is a control."""
    tools = [*setup.own, Tool("no tool again")]
    with workers([*tools * TRAINING_PROCESSES, setup.with_heap, RECORDER], PYTHON_WORKER) as running:
        samples = take_turns(running, seconds / 2, Work("step"), turn=0.01)
    show("PyTorch training step", samples)
    for tool in setup.preloads:
        verdict(tool.name, ratio(samples, tool.name), "times no tool", Target(1.025, 1.01))
    verdict(setup.with_heap.name, ratio(samples, setup.with_heap.name), "times no tool", Target(1.08))


def arrays(setup: Setup, seconds: float) -> None:
    rows = {
        "torch": ("torch.empty and its release", Target(1.2, 1.08)),
        "cupy": ("cupy.empty and its release", Target(1.3, 1.1)),
        "jax": ("a jitted JAX call", Target(1.05, 1.02)),
    }
    for package in filter(find_spec, rows):
        title, target = rows[package]
        tools = [*setup.own * TRAINING_PROCESSES, *[RECORDER] * (package == "torch")]
        with workers(tools, ["env", "XLA_PYTHON_CLIENT_MEM_FRACTION=0.01", *PYTHON_WORKER]) as running:
            samples = take_turns(running, seconds / 2 / len(rows), Work(package))
        show(f"{title}, 40 Python frames deep", samples)
        for tool in setup.preloads:
            verdict(tool.name, ratio(samples, tool.name), "times no tool", target)


def ledger_of_training(setup: Setup, seconds: float) -> None:
    with Worker(setup.preloads[0], PYTHON_WORKER) as worker:
        steps = 0.0
        for share in (0.01, 0.09, 0.9):
            steps += seconds * share * 1e9 / worker.time(Work("gpt2_step"), seconds * share)
            size = worker.ledger().stat().st_size / MIB
            verdict(f"after {steps:,.0f} steps of GPT-2", size, "MiB", Target(64, 16))


def whole_runs(tools: Sequence[Tool], command: Command, seconds: float) -> Samples:
    def time(tool: Tool) -> float:
        return tool.run(command)[0]

    return interleave({tool: partial(time, tool) for tool in tools}, seconds)


def short_script(setup: Setup, seconds: float) -> None:
    samples = whole_runs([*setup.own, *(setup.gpu_peers if seconds >= 60 else [])], PYTHON_WORKER, seconds)
    show("a whole short PyTorch script, exit summary included", samples)
    for tool in setup.preloads:
        verdict(tool.name, added(samples, tool.name) / 1e9, "s more", Target(0.3))


def start_up(setup: Setup, seconds: float) -> None:
    samples = whole_runs(setup.own, ["/bin/true"], max(seconds, 0.5))
    show("a program without CUDA", samples)
    for tool in setup.preloads:
        verdict(tool.name, added(samples, tool.name) / 1e6, "ms more", Target(1, 0.3))


def footprint(worker: Worker) -> tuple[int, int]:
    """Its private memory and its ledger's disk space, which is also what the ledger takes in memory."""
    private = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())
    return int(private[0]) * 1024, worker.ledger().stat().st_blocks * 512


def space(setup: Setup, _seconds: float) -> None:
    print("  memory and disk for each live handle")
    for tool in setup.preloads:
        with Worker(tool, [setup.programs / "lean_worker"]) as worker:
            worker.time(Work("leak", 1), 0)
            before, made = footprint(worker), 0
            for live in (setup.handles // 10, setup.handles):
                worker.time(Work("leak", live - made), 0)
                made = live
                memory, disk = ((a - b) / live for a, b in zip(footprint(worker), before, strict=True))
                what = f"{tool.name}, {live:,} handles, {memory:.0f} private and {disk:.0f} in the ledger"
                verdict(what, memory + disk, "bytes", Target(128, 64) if live == MILLION else None)


def report(setup: Setup, seconds: float) -> None:
    tool = Tool("cudaledger report")

    def run(command: Command, peaks: list[int]) -> float:
        elapsed, peak = tool.run(command)
        peaks.append(peak)
        return elapsed

    native: Command = [setup.programs / "lean_worker"]
    python: Command = [sys.executable, Path(__file__).with_name("python_sites.py"), setup.lean_driver]
    for command, handles, sites, share in (
        (native, setup.handles // 10, setup.handles // 1000, 0.03),
        (native, setup.handles, setup.handles // 100, 0.2),
        (python, setup.handles // 50, setup.handles // 50, 0.03),
        (python, setup.handles // 5, setup.handles // 5, 0.2),
    ):
        with Worker(setup.preloads[0], command) as worker:
            worker.time(Work("leak", handles, sites), 0)
            worker.kill()
            for form in ("text", "json"):
                reader: Command = [setup.analyzer, "report", "--format", form, "-o", os.devnull]
                peaks: list[int] = []
                times = interleave({tool: partial(run, [*reader, worker.ledger()], peaks)}, seconds * share)
                frames = " with Python frames" if command is python else ""
                show(f"{form} report on {handles:,} live handles at {sites:,} sites{frames}", times)
                judged = setup.handles == MILLION and share > 0.1
                verdict(
                    "time", statistics.median(times[tool.name]) / 1e9, "s", Target(2, 0.5) if judged else None
                )
                verdict("memory", max(peaks) / MIB, "MiB", Target(500) if judged else None)


@dataclass(frozen=True)
class Section:
    title: str
    run: Callable[[Setup, float], None]
    weight: float  # Its share of the time.
    needs: str = ""


SECTIONS = {
    "gpu": Section("Calls on the GPU, for one pair", gpu_calls, 10, "gpu"),
    "lean": Section("Calls on the lean simulated driver, for one pair", lean_calls, 4),
    "heap": Section("The host heap, for one pair", host_heap, 1),
    "crowd": Section("The same with as many processes as there were threads", many_processes, 0.5),
    "start": Section("Start-up", start_up, 0.5),
    "space": Section("Space", space, 0.5),
    "search": Section("Searches for holders", searches, 0.5),
    "attach": Section("Attaching", attaching, 1),
    "report": Section("Reports", report, 4),
    "step": Section("Training", training_step, 10, "torch"),
    "arrays": Section("One array", arrays, 10, "torch"),
    "ledger": Section("The ledger of a training job", ledger_of_training, 5, "torch"),
    "script": Section("A short script", short_script, 20, "torch"),
}
