"""Correct: torch.compile, with the CUDA graphs that it can add."""

import parts
import torch


def compiled() -> object:
    step = torch.compile(lambda x: (x.sin() + 1).relu(), mode="reduce-overhead")
    given = torch.ones(256, device="cuda")
    for _ in range(5):
        step(given)
    torch.cuda.synchronize()
    return step


if __name__ == "__main__":
    parts.run(compiled, measure=torch.cuda.memory_reserved)
