"""One rank of any launcher. All leak at one line, and rank 1 at another. Arguments ask for more."""

import os
import signal
import subprocess
import sys
import time

import driver

NAMES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
rank = int(next(os.environ[name] for name in NAMES if name in os.environ))
wishes = sys.argv[1:]

if "stray" in wishes:
    driver.start(0)
cuda = driver.start(1 if "stray" in wishes else rank % 2 if "two-devices" in wishes else 0)
for _ in range(50 if f"more={rank}" in wishes else 2):
    assert cuda.cuMemAlloc_v2(*driver.buffer(1000)) == 0  # common
if rank == 1:
    assert cuda.cuMemAlloc_v2(*driver.buffer(77)) == 0  # odd
for _ in range(150 if f"grow={rank}" in wishes else 0):
    assert cuda.cuMemAlloc_v2(*driver.buffer(4096)) == 0  # growing
    time.sleep(0.04)
if "misuse" in wishes:
    assert cuda.cuMemFree_v2(8) != 0
if "child" in wishes:
    subprocess.run([sys.executable, __file__], check=True)
    subprocess.run([sys.executable, __file__], check=True)
if f"kill={rank}" in wishes:
    os.kill(os.getpid(), signal.SIGKILL)
