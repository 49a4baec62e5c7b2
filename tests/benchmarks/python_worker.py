"""Times the frameworks' work on request, as worker.cc does. Without arguments, it trains a little."""

import os
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

Workload = Callable[[], object]

PYTHON_FRAMES = 40
CALLS_PER_TURN = 100


def load_torch() -> Any:
    import torch

    if "RECORD_MEMORY_HISTORY" in os.environ:
        torch.cuda.memory._record_memory_history(max_entries=100_000)
    return torch


def training(model: Any, loss: Callable[[], Any]) -> Workload:
    torch = load_torch()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        torch.cuda.synchronize()

    return step


def encoder_step() -> Workload:
    """It is bound by its launches, and makes about 500 tensors."""
    torch = load_torch()
    layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
    model, batch = torch.nn.TransformerEncoder(layer, 8).cuda(), torch.randn(4, 32, 128).pin_memory()
    return training(model, lambda: model(batch.cuda(non_blocking=True)).square().mean())


def gpt2_step() -> Workload:
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=4, n_embd=128, n_head=4, vocab_size=1000)).cuda()
    tokens = load_torch().randint(1000, (4, 32), device="cuda")
    return training(model, lambda: model(tokens, labels=tokens).loss)


def deep(call: Workload) -> Workload:
    def descend(frames: int) -> None:
        if frames > 0:
            return descend(frames - 1)
        for _ in range(CALLS_PER_TURN):
            call()
        return None

    return lambda: descend(PYTHON_FRAMES - 5)


def torch_empty() -> Workload:
    torch = load_torch()
    device = torch.device("cuda", 0)
    return deep(lambda: torch.empty(256, device=device))


def cupy_empty() -> Workload:
    import cupy

    return deep(lambda: cupy.empty(256))


def jax_call() -> Workload:
    import jax

    double, values = jax.jit(lambda values: 2 * values), jax.numpy.ones(256)
    return deep(lambda: double(values).block_until_ready())


# With each, how many operations one call of its workload is.
WORKLOADS: dict[str, tuple[Callable[[], Workload], int]] = {
    "step": (encoder_step, 1),
    "gpt2_step": (gpt2_step, 1),
    "torch": (torch_empty, CALLS_PER_TURN),
    "cupy": (cupy_empty, CALLS_PER_TURN),
    "jax": (jax_call, CALLS_PER_TURN),
}


@cache
def warmed_up(name: str) -> Workload:
    work = WORKLOADS[name][0]()
    for _ in range(3):
        work()
    return work


def nanoseconds_for_one(name: str, seconds: float) -> float:
    work = warmed_up(name)
    work()
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < seconds:
        work()
        calls += 1
    return (time.perf_counter() - start) * 1e9 / calls / WORKLOADS[name][1]


if len(sys.argv) == 1:
    warmed_up("step")
else:
    with open(sys.argv[1]) as requests, open(sys.argv[2], "w") as answers:
        for request in map(str.split, requests):
            print(nanoseconds_for_one(request[0], float(request[-1])), file=answers, flush=True)
