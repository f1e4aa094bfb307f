"""Each fair zero-sum learner's worst 3x3 game against informed Hedge, as a Markdown table."""

import argparse

import numpy as np

from fair_envs import worst_case
from fair_envs.results.tables import number, with_interval

LEARNERS = ["anchored_matching", "history_hedge", "fair_ucb", "fair_etc", "exp3_ix", "tsallis_inf"]
SEARCHES = [{"runs": 4}, {"runs": 32}]  # each can stop at a game that the other passes
SMALLER = {"history_hedge": [{"runs": 1, "population": 16, "generations": 10}]}  # its rounds are slow


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=LEARNERS)
    print("| Agent | Worst game's rows | Regret | Median | Worse than |", "|---" * 5 + "|", sep="\n")
    for agent in parser.parse_args().agents:
        finds = [worst_case(agent, "informed_hedge", "biased_rps", 1e4, **how) for how in SMALLER.get(agent, SEARCHES)]
        found = max(finds, key=lambda each: each.regret)
        rows = "; ".join(" ".join(f"{payoff:.2f}" for payoff in row) for row in found.game.payoffs)
        figures = with_interval(found.estimate), number(np.median(found.random)), f"{found.worse_than:.0%}"
        print(f"| `{agent}` | {rows} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
