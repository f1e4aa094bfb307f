"""Show the games, the agents, and who can play what."""

import argparse

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", nargs="?", help="show who can play this game, and why others cannot")
    options.add_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from fair_envs import listing
    from fair_envs.envs.registration import ENVIRONMENTS
    from fair_envs.results.tables import aligned

    if arguments.game:
        game = options.chosen_game(arguments)
        sections = {str(game): listing.players_table(game)}
    else:
        sections = {f"Games of {name}": listing.games_table(family) for name, (family, _) in ENVIRONMENTS.items()}
        sections["Agents and opponents"] = [[name, needs, about] for name, _, needs, about, _ in listing.agents_table()]
        sections["Who can play each family's default game"] = listing.seats_table()
    print("\n\n".join(f"{title}\n{aligned(rows, left=len(rows[0]))}" for title, rows in sections.items()))
