"""Correct: two small tensors, which share a segment unless caching is off."""

import parts
import torch


def tensors() -> object:
    first = torch.ones(1000, device="cuda")
    second = torch.ones(3000, device="cuda")
    return first, second, torch.ones(8, 8, device="cuda") @ torch.ones(8, 8, device="cuda")


parts.run(tensors)
