"""Trains on one GPU in two ranks with DataLoader workers. Rank 1 forgets some buffers."""

import ctypes
import os
import sys

import driver
import torch
import torch.distributed


def train(rank, rendezvous=None):
    if rendezvous:
        os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2")
    torch.distributed.init_process_group("gloo", init_method=rendezvous, rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64).cuda())
    data = torch.utils.data.DataLoader(
        torch.ones(32, 64), batch_size=8, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    cuda = ctypes.CDLL("libcuda.so.1")
    for batch in data:
        model(batch.cuda()).sum().backward()
        if rank == 1:
            assert cuda.cuMemAlloc_v2(*driver.buffer(1 << 20)) == 0  # odd
    torch.distributed.barrier()
    del model
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    if sys.argv[1:] == ["spawn"]:
        torch.multiprocessing.spawn(train, args=(f"file://{os.getcwd()}/rendezvous",), nprocs=2)
    else:
        train(int(os.environ["RANK"]))
