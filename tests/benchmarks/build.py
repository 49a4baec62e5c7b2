"""Builds the workloads with nvcc alone, for a machine that has only an install tree."""

import os
import shutil
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).parent


def cupti_options(nvcc: Path) -> list[str] | None:
    """The toolkit's CUPTI, or else that of PyTorch's wheels."""
    toolkit = nvcc.resolve().parent.parent
    wheels = Path(sysconfig.get_path("purelib"), "nvidia")
    for root in (toolkit / "extras/CUPTI", toolkit, *sorted(wheels.glob("cu*"))):
        library = next(root.glob("lib*/libcupti.so.*"), None)
        if library and (root / "include/cupti_callbacks.h").exists():
            return [f"-I{root}/include", "-Xlinker", f"{library},-rpath,{library.parent}"]
    return None


def build(folder: Path, gpu: bool) -> None:
    """Builds what is missing from `folder`, or older than the sources."""
    nvcc = shutil.which("nvcc")
    common = ["-std=c++17", "-O2", "-g", f"-I{SOURCES.parent.parent}"]
    library = ["-cudart=none", "-shared", "-Xcompiler=-fPIC"]
    lean = ["-cudart=none", "-ldl", "-Xlinker=--disable-new-dtags", "-Xlinker", f"-rpath={folder}"]
    targets = {
        "libcuda.so.1": ["lean_driver.cc", *library],
        "lean_worker": ["worker.cc", "workloads.cc", "lean_runtime.cc", *lean],
    }
    if gpu:
        targets["gpu/worker"] = ["-x=cu", "-arch=native", "worker.cc", "workloads.cc"]
        if cupti := nvcc and cupti_options(Path(nvcc)):
            targets["gpu/empty_callbacks.so"] = ["empty_callbacks.cc", *library, *cupti]

    def make(name: str) -> None:
        output = folder / name
        sources = [SOURCES / word for word in targets[name] if word.endswith(".cc")]
        if output.exists() and all(output.stat().st_mtime >= source.stat().st_mtime for source in sources):
            return
        if nvcc is None:
            raise SystemExit(f"benchmark: {output} is not built, and nvcc is not on the PATH.")
        output.parent.mkdir(parents=True, exist_ok=True)
        if subprocess.run([nvcc, *common, *targets[name], "-o", output], cwd=SOURCES).returncode != 0:
            raise SystemExit(f"benchmark: nvcc could not build {output}.")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, targets))
