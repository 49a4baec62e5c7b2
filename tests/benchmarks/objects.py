"""Keeps an event beside many objects, made on request: "objects COUNT 1 0", as worker.cc reads it."""

import ctypes
import sys


class Session:
    """It is four objects with its list, its name and its number."""

    def __init__(self, number: int) -> None:
        self.parts = [str(number), float(number)]


# The pause is judged by the memory that is resident, of which a real program has more than its objects.
weights = b"x" * (1 << 29)
sessions: list[Session] = []
driver, event = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
driver.cuInit(0)
driver.cuEventCreate(ctypes.byref(event), 0)
with open(sys.argv[2]) as requests, open(sys.argv[3], "w") as answers:
    for request in requests:
        sessions += map(Session, range(int(request.split()[1]) // 4))
        print(0, file=answers, flush=True)
