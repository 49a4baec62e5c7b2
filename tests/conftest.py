"""The options and fixtures that every Python test shares."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pytest

from harness.builders import Nvcc, Simulated, has_gpu
from harness.paths import FIXTURES, ROOT
from harness.product import PYTHON, Outcome, Product
from harness.runner import Case, Runner
from harness.sandbox import Sandbox
from harness.scenario import find_scenario
from harness.scripted_process import ScriptedProcess
from harness.validators import HOSTILE_NAME


def absolute(text: str) -> Path:
    return Path(text).resolve()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("cudaledger").addoption
    add("--build-dir", type=absolute, default=ROOT / "build" / "default", help="the CMake build tree")
    add("--prefix", type=absolute, help="the folder with bin/cudaledger (default: the build tree)")
    add("--dist-dir", type=absolute, help="the packages that scripts/release.sh has made")
    add("--emulator", type=shlex.split, default=[], help="a command to put before each test program")
    add("--report-options", type=shlex.split, default=[], help="more options for each JSON report")
    add("--builds", help="run the scenarios only in these builds, such as static,cuda-10.0")
    add("--without-preload", action="store_true", help="only check that each scenario runs to its end")
    add("--host-heap", action="store_true", help="also preload the heap's library in the `sandbox` fixture")
    add("--holders", action="store_true", help="the same, and have it record every block")
    add("--gpu", action="store_true", help="build the scenarios with nvcc, and use the real driver")
    for name in ("include", "lib"):
        default = os.environ.get(f"SCENARIO_CUDA_{name.upper()}") or None
        text = f"with --gpu, the {name} folder of another CUDA runtime (or SCENARIO_CUDA_{name.upper()})"
        add(f"--cuda-{name}", type=absolute, default=default, help=text)


@pytest.fixture(scope="session")
def build_dir(pytestconfig: pytest.Config) -> Path:
    return Path(pytestconfig.option.build_dir)


@pytest.fixture(scope="session")
def product(pytestconfig: pytest.Config, build_dir: Path) -> Product:
    option = pytestconfig.option
    if option.gpu and not has_gpu():
        pytest.skip("this machine has no usable GPU")
    prefix = option.prefix or build_dir
    tool = prefix / "bin" / "cudaledger"
    if not tool.exists() and not option.without_preload:
        pytest.fail(
            f"{tool} does not exist. Build it, or pass --build-dir=DIR or --prefix=DIR.", pytrace=False
        )
    preload = min(prefix.glob("lib*/**/libcudaledger.so"), default=prefix / "lib" / "libcudaledger.so")
    sim = None if option.gpu else build_dir / "sim"
    return Product(tool, preload, sim, option.emulator, option.report_options)


@pytest.fixture(scope="session")
def gpu_product(request: pytest.FixtureRequest, pytestconfig: pytest.Config) -> Product:
    """Give the product to a test that needs the real driver, or skip the test."""
    if not pytestconfig.option.gpu or pytestconfig.option.without_preload:
        pytest.skip("needs a GPU and the preload: run scripts/gpu-test.sh")
    product: Product = request.getfixturevalue("product")
    return product


@pytest.fixture(scope="session")
def tool(product: Product) -> Path:
    return product.tool


@pytest.fixture(scope="session")
def preload(product: Product) -> Path:
    return product.preload


@pytest.fixture(scope="session")
def program(build_dir: Path) -> Callable[[str], Path]:
    """Give the path of a program in the build tree, such as "scenarios/static/contexts/reset"."""

    def find(name: str) -> Path:
        assert (build_dir / name).exists(), f"{build_dir / name} was not built"
        return build_dir / name

    return find


@pytest.fixture
def run_and_report(product: Product, tmp_path: Path) -> Callable[..., Outcome]:
    """Give Product.run in the test's own folder."""
    return partial(product.run, work=tmp_path)


@pytest.fixture(scope="module")
def run_scenario(
    pytestconfig: pytest.Config, product: Product, build_dir: Path, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., Outcome]]:
    """Give a way to run a scenario, or its correct twin, with the static runtime. Each runs only once."""
    work = tmp_path_factory.mktemp("scenarios")
    builder: Nvcc | Simulated = Nvcc(work / "bin") if pytestconfig.option.gpu else Simulated(build_dir)
    runner = Runner(product, builder, work, with_preload=True)
    yield lambda name, fixed=False: runner.start(Case(find_scenario(name), "static", fixed)).result()
    runner.close()


@pytest.fixture
def sandbox(pytestconfig: pytest.Config, product: Product, build_dir: Path, tmp_path: Path) -> Sandbox:
    """Give a way to run the programs of tests/fixtures/programs with and without the plain preload."""
    if product.emulator or not product.sim:
        pytest.skip("needs the simulated driver and no emulator")
    programs = build_dir / "programs"
    option = pytestconfig.option
    preloads: list[str | Path] = [product.preload, *[product.heap] * (option.host_heap or option.holders)]
    settings = {"CUDALEDGER_HOLDERS": "1"} if option.holders else {}
    return Sandbox(product, programs, tmp_path, preloads=preloads, libraries=[programs], settings=settings)


@pytest.fixture
def scripted(sandbox: Sandbox) -> ScriptedProcess:
    """Give a small service, built in the test's own folder."""
    scripted = ScriptedProcess(sandbox.product, sandbox.root)
    scripted.deploy()
    return scripted


@pytest.fixture(scope="session")
def hostile_ledgers(product: Product, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Give the ledgers of a run that grows by 250 buffers, under a name that every format must escape."""
    command = [*PYTHON, str(FIXTURES / "formats/hostile_name.py"), HOSTILE_NAME, "5"]
    return product.record(command, tmp_path_factory.mktemp("hostile"), PYTHONPATH=str(ROOT / "python"))


@pytest.fixture(scope="session")
def cuda_include(build_dir: Path) -> Path:
    """The folder with the CUDA headers that the build used."""
    cache = (build_dir / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^CUDALEDGER_CUDA_INCLUDE_DIR:\w+=(.*)$", cache, re.MULTILINE)[0])
