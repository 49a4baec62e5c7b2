"""Correct: PyTorch's streams and events, and the calls that make it use each of CUDA's libraries."""

import parts
import torch
import torch.distributed as dist


def streams() -> object:
    made = [torch.cuda.Stream(), torch.cuda.Stream(priority=-1), torch.Stream(device="cuda")]
    events = [torch.cuda.Event(enable_timing=True), torch.cuda.Event(), torch.Event(device="cuda")]
    for stream, event in zip(made, events, strict=True):
        event.record(stream)
    torch.ones(8, device="cuda").record_stream(made[0])
    torch.ones(1 << 20, device="cuda").to("cpu", non_blocking=True)
    return made, events


def fft() -> object:
    return [torch.fft.rfft(torch.ones(size, device="cuda")) for size in (1000, 4096)]


def linalg() -> object:
    matrix = torch.eye(32, device="cuda") + 0.01
    return torch.linalg.inv(matrix), torch.linalg.svd(matrix), torch.linalg.cholesky(matrix)


def sparse() -> object:
    matrix = torch.eye(32, device="cuda")
    return matrix.to_sparse_csr() @ matrix


def recurrent() -> object:
    model = torch.nn.LSTM(8, 8, 2, dropout=0.1).cuda()
    model(torch.ones(4, 2, 8, device="cuda"))[0].sum().backward()
    return model


def compiled_at_run_time() -> object:
    return torch.special.zeta(torch.full((8,), 2.0, device="cuda"), 2.0)


def collective() -> object:
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8).cuda())
    model(torch.ones(8, device="cuda")).sum().backward()
    dist.all_reduce(torch.ones(8, device="cuda"))
    torch.cuda.synchronize()
    return model


parts.run(streams, fft, linalg, sparse, recurrent, compiled_at_run_time, collective)
