"""Measure the theory's claims, draw a figure for each, and fail if one does not hold."""

import argparse
import tempfile
import traceback
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claims", metavar="CLAIM", nargs="*", help="names from --list (default: all)")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default="out/claims", help="for figures and checks (default: out/claims)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for runs and random games (default: 0)")
    parser.add_argument("--list", action="store_true", help="state the claims and stop")


def run(arguments: argparse.Namespace) -> int:
    from fair_envs import checks
    from fair_envs.claims import CLAIMS
    from fair_envs.claims.finding import examine, statement
    from fair_envs.results.tables import aligned

    names = [checks.one_of("claim", name, CLAIMS) for name in dict.fromkeys(arguments.claims or CLAIMS)]
    seed, folder = checks.seed(arguments.seed), arguments.out
    if arguments.list:
        print(aligned([[name, statement(CLAIMS[name])] for name in names], left=2))
        return 0
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # a folder that cannot be written to should fail before the work
    failed = []
    for name in names:
        finding = examine(CLAIMS[name], seed)
        print(finding, end="\n\n", flush=True)
        if finding.error and arguments.traceback:
            traceback.print_exception(finding.error)
        finding.save(folder)
        if not finding.holds:
            failed.append(name)
    print(f"Claims that hold: {len(names) - len(failed)} of {len(names)}. Figures and checks are in {folder}")
    if failed:
        print(f"Not reproduced: {', '.join(failed)}")
    return int(bool(failed))
