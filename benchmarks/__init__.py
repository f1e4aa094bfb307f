"""Timings, side by side with rivals. `make bench` runs them; docs/performance.md has the method."""
