"""Each partial-monitoring learner's regret against the worst i.i.d. opponent on a grid, as a Markdown table."""

import argparse

from fair_envs import agents, load_game
from fair_envs.claims.partial_monitoring import worst_regrets
from fair_envs.results.statistics import fitted_exponent, half_width

SPAM = {cost: load_game("spam", cost=cost) for cost in ("1/3", "1/2", "0.7")}
APPLE = load_game("apple_tasting")
ROWS = [
    *((agents.NeighborhoodWatch2(), game) for game in (SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.NeighborhoodWatch2(beta=0), SPAM["1/2"]),
    (agents.NeighborhoodWatch2(redistribute=False), SPAM["1/2"]),
    *((agents.RelExp3(), game) for game in (SPAM["1/3"], APPLE)),
    *((agents.ForcedExploration("uniform"), game) for game in (SPAM["0.7"], SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.ForcedExploration(), SPAM["0.7"]),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=float, nargs="+", default=[1e3, 1e4, 1e5, 1e6])
    horizons = parser.parse_args().rounds
    print("| Agent | Game |", *(f"{rounds:,.0f} |" for rounds in horizons), "Exponent |")
    print("|---" * (3 + len(horizons)) + "|")
    for agent, game in ROWS:
        found = [worst_regrets(game, agent, rounds, runs=64, seed=0) for rounds in horizons]
        cells = [f"{each.mean():,.0f} ± {half_width(each):,.0f}" for each in found]
        exponent = f"{fitted_exponent(horizons, found).value:.2f}" if len(horizons) > 1 else ""
        print(f"| `{agent!r}` | {game.name} |", *(f"{cell} |" for cell in [*cells, exponent]), flush=True)


if __name__ == "__main__":
    main()
