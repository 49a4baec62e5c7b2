"""Trains a launch-bound transformer: a few steps as a short script, or on request as worker.cc does."""

import sys
import time

import torch

layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 8).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
batch = torch.randn(4, 32, 128).pin_memory()


def step() -> None:
    optimizer.zero_grad()
    model(batch.cuda(non_blocking=True)).square().mean().backward()
    optimizer.step()
    torch.cuda.synchronize()


for _ in range(3):
    step()

if len(sys.argv) == 3:
    with open(sys.argv[1]) as requests, open(sys.argv[2], "w") as answers:
        for request in requests:
            step()
            steps, start = 0, time.perf_counter()
            while steps == 0 or time.perf_counter() - start < float(request.split()[-1]):
                step()
                steps += 1
            print((time.perf_counter() - start) * 1e9 / steps, file=answers, flush=True)
