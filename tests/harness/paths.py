"""Where the tests find their inputs in the source tree."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "tests" / "scenarios"
FIXTURES = ROOT / "tests" / "fixtures"
JOBS = FIXTURES / "jobs"
