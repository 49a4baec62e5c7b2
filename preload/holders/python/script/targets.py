"""The handles that are looked for, by address."""

from __future__ import annotations

# By the number of a pool: the package whose arrays have its blocks. Number 0 is for what is no block.
POOLS = (None, "torch", "cupy", "jaxlib", None)


class Targets:
    """`table` has three words for each target, in the order of their values: value, span and pool."""

    def __init__(self, table: bytes, has_older: bool) -> None:
        words = memoryview(table).cast("Q").tolist()
        self.values, self.spans, self.pools = words[0::3], words[1::3], words[2::3]
        # Of those that begin at one address, the last is the innermost.
        self.by_value = {value: number for number, value in enumerate(self.values)}
        self.unanswered = set(range(len(self.values)))
        # After attaching, there are arrays that the ledger lacks. They are numbered after its own.
        self.has_older = has_older
        self.older: dict[int, int] = {}

    def adopt(self, address: int, size: int) -> int:
        if address not in self.older:
            self.older[address] = len(self.spans)
            self.unanswered.add(len(self.spans))
            self.spans.append(size)
            self.pools.append(0)
        return self.older[address]

    def around(self, address: int) -> int | None:
        """Return the last target that begins at or before the address, if the address lies in it."""
        if address in self.by_value:
            return self.by_value[address]
        low, high = 0, len(self.values)
        while low < high:
            middle = (low + high) // 2
            if self.values[middle] <= address:
                low = middle + 1
            else:
                high = middle
        return low - 1 if low and address - self.values[low - 1] < self.spans[low - 1] else None
