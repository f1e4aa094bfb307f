"""Say whether a partial-monitoring game is trivial, easy, hard or hopeless, why, and which agent to use.

With 2 or 3 outcomes it also draws where each action is best.
"""

import argparse
import sys
import warnings

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument("--plot", metavar="FILE", help="also draw the cells in a .png, .svg or .pdf file")


def run(arguments: argparse.Namespace) -> None:
    from fair_envs.games.partial_monitoring import CloseCallWarning
    from fair_envs.games.partial_monitoring.sketch import DRAWABLE, sketch

    game = options.chosen_game(arguments, "partial_monitoring")
    with warnings.catch_warnings(record=True, action="always", category=CloseCallWarning) as caught:
        if arguments.plot:
            _save(game, arguments.plot)
        print(game.explain(), *([sketch(game)] if game.shape[1] in DRAWABLE else []), sep="\n\n")
    for message in dict.fromkeys(str(warning.message) for warning in caught or ()):
        print(f"fair-envs: warning: {message}", file=sys.stderr)


def _save(game: object, path: str) -> None:
    from matplotlib.figure import Figure

    from fair_envs.atomic import replacing
    from fair_envs.results.cells import plot_cells

    figure = Figure(figsize=(6.4, 5), layout="constrained")
    plot_cells(game, figure.add_subplot())
    with replacing(path) as draft:
        figure.savefig(draft, format=draft.suffix[1:] or "png", dpi=150)
