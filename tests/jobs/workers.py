"""Starts multiprocessing workers, one after another or together. The last one never uses CUDA."""

import ctypes
import multiprocessing
import os
import signal
import sys

import driver

USERS = 8


def work(number, wishes, barrier):
    if number == USERS:
        return
    if "ranks" in wishes:
        os.environ.update(RANK=str(number), WORLD_SIZE=str(USERS))
    cuda = driver.start()
    assert cuda.cuMemAlloc_v2(*driver.buffer(1000)) == 0  # common
    if number == 5:
        assert cuda.cuMemAlloc_v2(*driver.buffer(77)) == 0  # odd
    if "together" in wishes:
        barrier.wait()
    if number == 2 and "terminate" in wishes:
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    method, *wishes = sys.argv[1:]
    if "launcher" in wishes:
        assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    context = multiprocessing.get_context(method)
    barrier = context.Barrier(USERS)
    workers = [context.Process(target=work, args=(number, wishes, barrier)) for number in range(USERS + 1)]
    for worker in workers:
        worker.start()
        if "together" not in wishes:
            worker.join()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode not in (0, -signal.SIGTERM) for worker in workers))
