"""`play` in full-information games, against JAX, OpenSpiel and our own Optimistic Hedge."""

from functools import partial

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import agents, load_game, play
from fair_envs.seats.naming import label

#: Players, actions, games and rounds.
AGAINST_JAX = [
    (2, 3, 1, 1_000_000),
    (2, 10, 1, 300_000),
    (4, 5, 1, 60_000),
    (2, 3, 64, 400_000),
    (2, 10, 64, 30_000),
    (4, 5, 64, 15_000),
    (2, 100, 1, 40_000),
    (2, 4, 1, 1_000_000),
    (2, 90, 1, 40_000),
    (2, 4, 64, 200_000),
    (2, 12, 64, 30_000),
    (2, 30, 64, 3_000),
]
#: Matches so short that `play`'s set-up counts.
SHORT = [(2, 5, 1, 10_000), (2, 50, 1, 1000), (2, 7, 64, 1000)]
ETA = 0.1


def regret(games, agent, rounds):
    return play(games, agent, rounds, workers=1).regret[:, -1]


def same_regret(ours, theirs):
    """Learning is chaotic in a few games, where the two sides' rounding errors grow apart."""
    agrees = np.isclose(ours, np.reshape(theirs, ours.T.shape).T, rtol=1e-6, atol=1e-6).all(axis=1)
    assert agrees.mean() >= 0.9, f"regret agrees in only {agrees.sum()} of {len(agrees)} games"


def against_jax(players, actions, count, rounds):
    from benchmarks import jax_baselines

    games = [load_game("random_general_sum", players=players, actions=actions, seed=seed) for seed in range(count)]
    size = f"{actions}x{actions}" if players == 2 else f"{players} players x {actions}"
    name = f"`play`, Optimistic Hedge, {size}, {'1 run' if count == 1 else f'{count} games'}"
    name += f", {rounds:,} rounds" * ((players, actions, count, rounds) in SHORT)
    rival = jax_baselines.optimistic_hedge(np.stack([game.payoffs for game in games]), rounds, ETA)
    ours = Work(name, partial(regret, games, agents.OptimisticHedge(ETA), rounds), rounds * count)
    return Comparison(ours, Work("JAX", rival, rounds * count), 3, same_regret)


def against_open_spiel(agent, actions, rounds=500_000, iterations=5_000):
    """OpenSpiel has one algorithm, so the check replays our regret matching for as many rounds as it played."""
    from open_spiel.python.algorithms import regret_matching

    game = load_game("random_zero_sum", actions=actions)
    regret_matching.INITIAL_REGRET_DENOM = np.inf  # start from no regret, as we do
    rival = partial(regret_matching.regret_matching, list(game.payoffs), iterations=iterations, gamma=0)

    def same_averages(_, theirs):
        joint = play(game, agents.RegretMatching(), iterations + 1, keep="joint").joint[0]
        np.testing.assert_allclose([joint.sum(axis=1), joint.sum(axis=0)], theirs, rtol=0, atol=1e-5)

    ours = Work(f"`play`, {label(agent)}, {actions}x{actions}, 1 run", partial(regret, game, agent, rounds), rounds)
    return Comparison(ours, Work("OpenSpiel `regret_matching`", rival, iterations), 50, same_averages)


def hood(eta, count, rounds, target):
    games = [load_game("random_general_sum", seed=seed) for seed in range(count)]
    name = f"`play`, {label(agents.HOOD(eta))}, 3x3, {'1 run' if count == 1 else f'{count} games'}"
    ours = Work(name, partial(regret, games, agents.HOOD(eta), rounds), rounds * count)
    rival = Work("our Optimistic Hedge", partial(regret, games, agents.OptimisticHedge(), rounds), rounds * count)
    return Comparison(ours, rival, target)


def comparisons():
    for row in AGAINST_JAX + SHORT:
        yield from against_jax(*row).in_both_loops()
    matchers = agents.RegretMatching(), agents.RegretMatchingPlus(), agents.PredictiveRegretMatchingPlus()
    for agent in (*matchers, agents.Hedge()):
        yield from (against_open_spiel(agent, actions) for actions in (3, 10))
    for eta in (None, 0.5):
        yield from hood(eta, 1, 1_000_000, 0.3).in_both_loops()
        yield from hood(eta, 64, 60_000, 0.3).in_both_loops()
