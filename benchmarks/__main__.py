"""Run the benchmark suites on one core, and print a Markdown table for each."""

import argparse
import importlib
import pkgutil

from benchmarks.cores import pin


def short(rate: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if rate >= size * 0.9995:
            return f"{rate / size:.3g}{suffix}"
    return f"{rate:.3g}"


def row(comparison, repeats: int) -> str:
    import numpy as np

    from benchmarks.timing import measure

    pin(comparison.cores)
    rates = measure(comparison, repeats)
    cells = [comparison.ours.name, short(np.median(rates[:, 0])), "", "", "", ""]
    if comparison.rival:
        ratios = rates[:, 0] / rates[:, 1]
        low, middle, high = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in np.percentile(ratios, [0, 50, 100]))
        cells[2:5] = comparison.rival.name, short(np.median(rates[:, 1])), f"{middle}x ({low}-{high})"
        if comparison.target:
            cells[5] = f"{comparison.target:g}x" + ("" if np.median(ratios) >= comparison.target else " **missed**")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    pin(1)  # before any library sizes its thread pool
    from benchmarks import suites

    names = [found.name for found in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="only the rows whose name holds this text")
    arguments = parser.parse_args()
    for name in arguments.suites:
        print(f"\n### {name}\n\n| Work | Rounds/s | Rival | Rounds/s | Ratio (range) | Target |\n{'|---' * 6}|")
        for comparison in importlib.import_module(f"{suites.__name__}.{name}").comparisons():
            if arguments.only in comparison.ours.name:
                print(row(comparison, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
