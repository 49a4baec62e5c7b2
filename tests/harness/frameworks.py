"""Runs the programs of tests/fixtures/frameworks, and compares their findings with their LEAK comments."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness.paths import FIXTURES
from harness.product import Json, Outcome, Product

FRAMEWORKS = FIXTURES / "frameworks"

# A file's name, a line and a kind.
Leaks = Counter[tuple[str, int, str]]


@dataclass(frozen=True)
class FrameworkCase:
    name: str
    # The program, then the other sources that may have LEAK comments.
    sources: tuple[str, ...]
    modules: tuple[str, ...]
    # Each of these owning libraries must hold something while the program's objects are alive.
    held_by: tuple[str, ...]
    env: dict[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    # The kind in which the allocator's bytes add up to what the framework reports.
    reserved_as: str | None = None

    def run(self, product: Product, work: Path) -> Outcome:
        command = [sys.executable, "-B", str(FRAMEWORKS / self.sources[0])]
        return product.run(command, work, options=self.options, env=COMMON_ENV | self.env)

    def expected(self) -> Leaks:
        return Counter(
            {
                (source, number, found[1]): int(found[2])
                for source in self.sources
                for number, line in enumerate((FRAMEWORKS / source).read_text().splitlines(), 1)
                if (found := re.search(r" LEAK (\w+) (\d+)$", line))
            }
        )


COMMON_ENV = {"HF_HUB_OFFLINE": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}
TORCH, ALLOCATOR = ("torch",), ("PyTorch allocator",)
TRAINING, JAX = ("torch_training.py",), ("jax_arrays.py",)
CASES = [
    FrameworkCase(
        "compile", ("torch_compile.py",), ("torch", "triton"), ALLOCATOR, reserved_as="device_memory"
    ),
    FrameworkCase(
        "transformers", ("transformers_model.py",), ("transformers",), ALLOCATOR, reserved_as="device_memory"
    ),
    FrameworkCase("libraries", ("torch_libraries.py",), TORCH, ("PyTorch",), {"NCCL_SOCKET_IFNAME": "lo"}),
    FrameworkCase("cupy", ("cupy_caches.py",), ("cupy",), ("CuPy", "CuPy pool", "CuPy pinned pool")),
    FrameworkCase("numba", ("numba_kernels.py",), ("numba", "cuda"), ("Numba",)),
    FrameworkCase(
        "training", TRAINING, TORCH, (*ALLOCATOR, "PyTorch pinned allocator"), reserved_as="device_memory"
    ),
    FrameworkCase("jax", JAX, ("jax",), ("XLA arena", "XLA"), {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.003"}),
    FrameworkCase("extension", ("torch_extension.py", "extension.cc"), TORCH, ALLOCATOR),
    FrameworkCase("triton", ("triton_kernel.py",), ("torch", "triton"), ("Triton",)),
    FrameworkCase(
        "expandable",
        TRAINING,
        TORCH,
        ALLOCATOR,
        {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"},
        reserved_as="vmm_handle",
    ),
    FrameworkCase(
        "stream-ordered", TRAINING, TORCH, ALLOCATOR, {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    ),
    FrameworkCase("host-heap", TRAINING, TORCH, ALLOCATOR, options=("--host-heap",)),
    FrameworkCase("no-caching", ("torch_tensors.py",), TORCH, ALLOCATOR, options=("--no-caching",)),
    FrameworkCase("jax-on-demand", JAX, ("jax",), ("XLA arena",), {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}),
    FrameworkCase("jax-no-caching", JAX, ("jax",), ("XLA arena",), options=("--no-caching",)),
]


def leaks(process: Json) -> Leaks:
    """Count what is unreleased or reclaimed by its blamed line."""
    found: Leaks = Counter()
    for site in process["sites"]:
        if site["status"] in ("unreleased", "reclaimed"):
            frame = site["frames"][site["blame"]]
            file = Path(frame["file"] or frame["module"] or "").name
            found[file, frame["line"], site["kind"]] += site["count"]
    return found


def check(case: FrameworkCase, stdout: str, ended: Json, alive: Json) -> None:
    """`alive` is the process as it was while its objects were still referenced."""
    for process in (ended, alive):
        assert process["complete"], process["gaps"]
        assert leaks(process) == case.expected(), leaks(process)
        assert not process["errors"], process["errors"]
        assert not [site for site in process["sites"] if site["growing"]]
    held_by = {site.get("held_by") for site in alive["sites"]}
    assert held_by >= set(case.held_by), held_by
    cached = [site for site in alive["sites"] if site.get("held_by") in ALLOCATOR]
    if case.reserved_as:
        ours = sum(site["bytes"] for site in cached if site["kind"] == case.reserved_as)
        assert f"reserved {ours}" in stdout.splitlines(), (ours, stdout)
    if cached and "--no-caching" in case.options:
        lines = {site["bytes"]: site["frames"][site["blame"]]["line"] for site in cached}
        assert lines[12000] == lines[4000] + 1, lines
