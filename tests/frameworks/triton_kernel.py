"""Correct: a Triton kernel on PyTorch's tensors."""

import parts
import torch
import triton
import triton.language as tl


@triton.jit
def double(values, size: tl.constexpr):
    places = values + tl.arange(0, size)
    tl.store(places, 2 * tl.load(places))


def launch() -> object:
    values = torch.ones(64, device="cuda")
    double[(1,)](values, 64)
    assert values.sum().item() == 128
    return values


parts.run(launch)
