"""A small C service that a test compiles, starts and then tells, step by step, what to allocate."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.product import TIMEOUT_SECONDS, Command, Product

SERVICE = """\
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int cuInit(unsigned), cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*);
int cuMemAlloc_v2(void**, size_t), cuMemFree_v2(void*), cuEventCreate(void**, unsigned);
void Plugin(void), Extra(void);
static void *context, *made, *cached[64];
static int count;
static void Start(void) { cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context); }
static void Cache(void) { cuMemAlloc_v2(&cached[count++], 1 << 20); }
static void Event(void) { cuEventCreate(&made, 0); }
static void EitherLine(int second) {
  if (!second) cuMemAlloc_v2(&made, 1000);
  if (second) cuMemAlloc_v2(&made, 3000);
}
int main(void) {
  for (char step[32]; scanf("%31s", step) == 1; dprintf(1, "%d\\n", getpid())) {
    if (!strcmp(step, "start")) Start();
    if (!strcmp(step, "cache")) Cache();
    if (!strcmp(step, "evict")) cuMemFree_v2(cached[--count]);
    if (!strcmp(step, "event")) Event();
    if (!strcmp(step, "first") || !strcmp(step, "second")) EitherLine(*step == 's');
    if (!strcmp(step, "plugin")) Plugin();
    if (!strcmp(step, "extra")) Extra();
    if (!strcmp(step, "misuse")) cuMemFree_v2(&count);
  }
}
"""
PLUGIN = """\
int cuStreamCreate(void**, unsigned);
static void* made;
void Plugin(void) { cuStreamCreate(&made, 0); }
__attribute__((weak)) void Extra(void) {}
"""


@dataclass
class RunningService:
    """A started service, which reads one step at a time from its standard input."""

    child: "subprocess.Popen[str]"
    pid: int = 0  # The service's, as it sees it.

    def do(self, steps: str) -> None:
        assert self.child.stdin
        assert self.child.stdout
        for step in steps.split():
            print(step, file=self.child.stdin, flush=True)
            self.pid = int(self.child.stdout.readline())

    def finish(self) -> str:
        """End the service's input, and return its stderr."""
        return self.child.communicate(timeout=TIMEOUT_SECONDS)[1]

    def kill(self) -> None:
        os.killpg(self.child.pid, signal.SIGKILL)
        self.finish()


@dataclass
class ScriptedProcess:
    """The files of the service in a test's folder. `start` runs it."""

    product: Product
    root: Path

    @property
    def program(self) -> Path:
        return self.root / "deploy" / "service"

    @property
    def ledgers(self) -> Path:
        return self.root / "ledgers"

    @property
    def ledger(self) -> Path:
        (ledger,) = self.ledgers.glob("*.ledger")
        return ledger

    def deploy(self, source: str = SERVICE, plugin: str = PLUGIN) -> None:
        """Build the service and its library, as new files in place of any old ones."""
        assert self.product.sim
        folder = self.program.parent
        folder.mkdir(exist_ok=True)
        self.remove()
        (folder / "service.c").write_text(source)
        (folder / "plugin.c").write_text(plugin)
        for arguments in (
            ["-shared", "-fPIC", "plugin.c", "-o", "libplugin.so"],
            ["service.c", "-o", "service", "-pthread", "-L.", "-lplugin", "-Wl,-rpath,$ORIGIN"],
        ):
            driver = str(self.product.sim / "libcuda.so.1")
            subprocess.run(["cc", "-g", "-Wl,--build-id", *arguments, driver], cwd=folder, check=True)

    def remove(self) -> None:
        for path in self.program.parent.iterdir():
            path.unlink()

    @contextlib.contextmanager
    def start(
        self, steps: str, *, before: Command = (), preload: bool = True, env: Mapping[str, str] | None = None
    ) -> Iterator[RunningService]:
        """Start the service after the words `before`, and take it through the steps."""
        variables = self.product.environment({"CUDALEDGER_OUTPUT": str(self.ledgers), **(env or {})})
        loading = ["env", f"LD_PRELOAD={self.product.preload}"] if preload else []
        line: Command = [*before, *loading, self.program]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            line, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        ) as child:
            try:
                running = RunningService(child)
                running.do(steps)
                yield running
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)
