"""Runs cells in a Jupyter kernel."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from harness.product import TIMEOUT_SECONDS


class CellOutcome(NamedTuple):
    ok: bool
    text: str  # All that it printed or displayed.


@contextlib.contextmanager
def kernel(python: str, env: Mapping[str, str], work: Path) -> Iterator[Callable[[str], CellOutcome]]:
    """Start a kernel, and give a function that runs one cell."""
    pytest.importorskip("ipykernel")
    jupyter = pytest.importorskip("jupyter_client")
    folder = work / "kernels/test"
    folder.mkdir(parents=True)
    command = [python, "-B", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (folder / "kernel.json").write_text(json.dumps({"argv": command, "display_name": "test"}))
    specs = jupyter.kernelspec.KernelSpecManager(kernel_dirs=[str(folder.parent)])
    manager = jupyter.KernelManager(kernel_name="test", kernel_spec_manager=specs)
    manager.start_kernel(env={**env, "IPYTHONDIR": str(work / "ipython")}, cwd=str(work))
    client = manager.client()

    def run(cell: str) -> CellOutcome:
        texts = []

        def collect(message: Any) -> None:
            content = message["content"]
            texts.extend(
                [content.get("text", ""), content.get("evalue", ""), *content.get("data", {}).values()]
            )

        # By default, a kernel skips the cells that arrive soon after one that failed.
        reply = client.execute_interactive(
            cell, output_hook=collect, stop_on_error=False, timeout=TIMEOUT_SECONDS
        )
        return CellOutcome(reply["content"]["status"] == "ok", "".join(map(str, texts)))

    try:
        client.start_channels()
        client.wait_for_ready(TIMEOUT_SECONDS)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
