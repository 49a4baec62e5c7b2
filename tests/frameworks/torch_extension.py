"""What a user's extension forgets is a finding, also when PyTorch calls it; so are PyTorch's raw calls."""

import ctypes
import subprocess
from pathlib import Path

import parts
import torch

libraries = Path(torch.__file__).parent / "lib"
source = Path(__file__).with_name("extension.cc")
link = [f"-L{libraries}", f"-Xlinker=-rpath,{libraries}", "-ltorch_cpu"]
subprocess.run(["nvcc", "-g", "-shared", "-Xcompiler=-fPIC", source, "-o", "extension.so", *link], check=True)
extension = ctypes.CDLL("./extension.so")


class Scratch(torch.autograd.Function):
    @staticmethod
    def forward(context, values):
        extension.TakeScratch()
        return values.clone()

    @staticmethod
    def backward(context, gradient):
        extension.TakeScratch()
        return gradient


def through_autograd() -> None:
    Scratch.apply(torch.ones(8, device="cuda", requires_grad=True)).sum().backward()


def as_operator() -> None:
    assert extension.Register() == 0
    for _ in range(3):
        torch.ops.user.scratch()


def raw_calls() -> object:
    values = torch.ones(1 << 16)
    torch.cuda.cudart().cudaHostRegister(values.data_ptr(), values.nbytes, 0)  # LEAK registered_memory 1
    return values


parts.run(through_autograd, as_operator, raw_calls)
