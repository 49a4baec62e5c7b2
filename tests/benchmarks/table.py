"""Prints medians, spreads and ratios, and judges them against their targets."""

import statistics
from dataclasses import dataclass

from benchmarks.sampling import NO_TOOL, Samples


@dataclass(frozen=True)
class Target:
    must: float
    aim: float | None = None

    def judge(self, value: float) -> str:
        limits = {"must": self.must, "aim": self.aim}
        return ", ".join(
            f"{name} {limit:g}: {'met' if value <= limit else 'MISSED'}"
            for name, limit in limits.items()
            if limit is not None
        )


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6)):
        if abs(nanoseconds) >= size / 10:
            return f"{nanoseconds / size:.3f} {unit}"
    return f"{nanoseconds:,.0f} ns"


def spread(values: list[float]) -> float:
    """Half the distance between the quartiles, as a share of the median."""
    if len(values) < 2:
        return 0
    low, middle, high = statistics.quantiles(values, method="inclusive")
    return (high - low) / 2 / middle


def added(samples: Samples, tool: str) -> float:
    """Compares the samples of each round with each other, so that a drift of the machine cancels."""
    return statistics.median(a - b for a, b in zip(samples[tool], samples[NO_TOOL], strict=False))


def ratio(samples: Samples, tool: str) -> float:
    return statistics.median(a / b for a, b in zip(samples[tool], samples[NO_TOOL], strict=False))


def show(title: str, samples: Samples) -> None:
    print(f"  {title}")
    for tool, values in samples.items():
        median = duration(statistics.median(values))
        line = f"    {tool:<20}{median:>12} ±{spread(values):<6.1%} n={len(values):<4}"
        if tool != NO_TOOL and NO_TOOL in samples:
            line += f"{ratio(samples, tool):8.3f} times {duration(added(samples, tool)):>12} more"
        print(line.rstrip(), flush=True)


def verdict(what: str, value: float, unit: str, target: Target | None) -> None:
    print(f"    => {what}: {value:.3f} {unit}" + (f" ({target.judge(value)})" if target else ""), flush=True)
