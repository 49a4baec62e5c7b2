"""Leaks events from many Python stacks on request: "leak EVENTS STACKS 0", as worker.cc reads it."""

import ctypes
import sys
from typing import Any

FAN_OUT = 10
# A route passes through one function for each of its digits, so that each route is another stack.
BRANCH = """
def branch_{0}(route, digits):
    return branches[route % {1}](route // {1}, digits - 1) if digits else create(event, 0)
branches.append(branch_{0})
"""

driver = ctypes.CDLL(sys.argv[1])
driver.cuInit(0)
names: dict[str, Any] = {"branches": [], "create": driver.cuEventCreate, "event": (ctypes.c_void_p * 1)()}
exec(compile("".join(BRANCH.format(digit, FAN_OUT) for digit in range(FAN_OUT)), "model.py", "exec"), names)
with open(sys.argv[2]) as requests, open(sys.argv[3], "w") as answers:
    for request in requests:
        events, stacks = map(int, request.split()[1:3])
        for number in range(events):
            names["branches"][0](number % stacks, len(str(stacks)))
        print(0, file=answers, flush=True)
