"""Run the experiment in a TOML file, and write its results and report.

Work that the folder already holds is not played again. The exit status is 1 if any cell failed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

_LISTED_FAILURES = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the experiment")
    parser.add_argument("--out", metavar="DIR", type=Path, help="the folder for results (default: results/FILE's name)")
    add_workers(parser)


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=int, help="how many processes to use (default: one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="play on the Dask cluster at this address")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, help="fail a cell whose run takes longer than this")
    parser.add_argument("--no-report", dest="report", action="store_false", help="write only the results")


def workers(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("jobs", "scheduler", "timeout", "report")}


def run(arguments: argparse.Namespace) -> int:
    from fair_envs.experiments import run_file

    out = arguments.out or Path("results", arguments.file.stem)
    comparison = run_file(arguments.file, out, **workers(arguments))
    print(comparison)
    return conclude(comparison, out, arguments.report)


def conclude(comparison: Any, out: Path, has_report: bool) -> int:
    """Say what was played, where it is and what failed, and give the exit status."""
    from fair_envs.storage.folder import REPORT, RESULTS

    failures, statuses = comparison.failures, [cell.status for cell in comparison.cells]
    counts = ", ".join(f"{statuses.count(status):,} {status}" for status in dict.fromkeys(statuses))
    print(f"\nCells: {counts}. Runs played now: {comparison.played:,}. See {out / (REPORT if has_report else RESULTS)}")
    for cell in failures[:_LISTED_FAILURES]:
        print(f"fair-envs: failed: {cell}: {cell.reason}", file=sys.stderr)
    return 1 if failures else 0
