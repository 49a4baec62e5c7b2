"""Builds and runs scenarios on a pool of threads, ahead of the tests that wait for their outcomes."""

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.builders import Nvcc, Simulated, UnavailableError
from harness.product import Outcome, Product
from harness.scenario import OLDER_BUILDS, Scenario

SKIP_STATUS = 77

# Each run on a GPU holds up to three contexts.
MAX_PARALLEL_RUNS = 8


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    build: str
    # Whether this is the correct twin of a scenario that has findings.
    fixed: bool

    def __str__(self) -> str:
        return f"{self.scenario.name}-{self.build}{'-fixed' if self.fixed else ''}"


class Runner:
    def __init__(self, product: Product, builder: Simulated | Nvcc, work: Path, with_preload: bool) -> None:
        self._product = product
        self._builder = builder
        self._work = work
        self._with_preload = with_preload
        cores = len(os.sched_getaffinity(0))
        self._build_pool = ThreadPoolExecutor(cores)
        self._run_pool = ThreadPoolExecutor(min(cores, MAX_PARALLEL_RUNS))
        self._sleep_pool = ThreadPoolExecutor(MAX_PARALLEL_RUNS)
        self._builds: dict[tuple[Scenario, str], Future[list[Path]]] = {}
        self._runs: dict[Case, Future[Outcome]] = {}

    def start(self, case: Case) -> Future[Outcome]:
        key = (case.scenario, case.build)
        if key not in self._builds:
            self._builds[key] = self._build_pool.submit(self._builder.build, *key)
        if case not in self._runs:
            pool = self._sleep_pool if case.scenario.mostly_sleeps else self._run_pool
            self._runs[case] = pool.submit(self._run, case, self._builds[key])
        return self._runs[case]

    def close(self) -> None:
        self._run_pool.shutdown(cancel_futures=True)
        self._sleep_pool.shutdown(cancel_futures=True)
        self._build_pool.shutdown(cancel_futures=True)

    def _run(self, case: Case, built: Future[list[Path]]) -> Outcome:
        command = built.result()
        work = self._work / str(case)
        work.mkdir(parents=True)
        env = case.scenario.environment | ({"SCENARIO_FIXED": "1"} if case.fixed else {})
        cuda = case.build if case.build in OLDER_BUILDS else None
        if self._with_preload:
            options = case.scenario.directive("OPTIONS")
            outcome = self._product.run(command, work, options=options, env=env, cuda=cuda)
        else:
            done = self._product.run_alone(command, work, env=env, cuda=cuda)
            status = done.returncode if done.returncode >= 0 else 128 - done.returncode
            outcome = Outcome(status, done.stdout, done.stderr, work, [])
        if outcome.status == SKIP_STATUS and not self._product.sim:
            raise UnavailableError(*re.findall(r"SKIP: (.*)", outcome.stderr))
        return outcome
