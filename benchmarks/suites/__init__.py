"""One module a topic. Each has `comparisons()`, which yields `benchmarks.timing.Comparison`s."""
