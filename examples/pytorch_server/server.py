"""A model server that keeps each conversation's activations, and forgets those whose client disconnects.

python server.py [--fixed] [SECONDS]
"""

from __future__ import annotations

import argparse
import itertools
import time

import torch

WIDTH = 1024
MEMORY_LIMIT = 1 << 30  # So that it runs out in seconds on any GPU, and leaves the rest to others.


class Session:
    def __init__(self, cache: torch.Tensor) -> None:
        self.cache = cache


class Server:
    def __init__(self, *, fixed: bool) -> None:
        self.model = torch.nn.Linear(WIDTH, WIDTH, device="cuda")
        self.sessions: dict[int, Session] = {}
        self.fixed = fixed

    def open(self, client: int, prompt: torch.Tensor) -> None:
        with torch.no_grad():
            self.sessions[client] = Session(self.model(prompt))

    def answer(self, client: int, *, connected: bool) -> float | None:
        if not connected:
            if self.fixed:
                del self.sessions[client]
            return None
        return float(self.sessions.pop(client).cache.mean())


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fixed", action="store_true")
parser.add_argument("seconds", nargs="?", type=float, default=20)
arguments = parser.parse_args()

torch.cuda.set_per_process_memory_fraction(MEMORY_LIMIT / torch.cuda.mem_get_info()[1])
server = Server(fixed=arguments.fixed)
end = time.monotonic() + arguments.seconds
for client in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
    server.open(client, torch.randn(1024, WIDTH, device="cuda"))
    server.answer(client, connected=client % 4 != 0)
    time.sleep(0.01)
