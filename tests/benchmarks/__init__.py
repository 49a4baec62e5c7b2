"""The benchmarks' command, which scripts/benchmark.sh runs."""
