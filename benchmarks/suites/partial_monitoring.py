"""Partial-monitoring learners against plain NumPy loops, on small and large games, and the classifier."""

import time

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import PartialMonitoringGame, load_game, play
from fair_envs.games.partial_monitoring import Classification
from fair_envs.opponents import Fixed
from tests.plain import partial_monitoring as plain

CLASSIFY_SECONDS = 5
PLANNERS = ("exo", "ids")  # they plan less often as rounds go by, so both sides must play one horizon


def playing(name, game, outcomes, rounds, runs=1):
    def run():
        return play(game, [name, Fixed(outcomes)], rounds, runs, workers=1, progress=False)

    return Work(f"play, {name}, {game.name}" + f", {runs} runs" * (runs > 1), run, rounds * runs)


class Source(plain.RandomFixed):
    def __init__(self, outcomes):
        self.outcomes = np.array(outcomes)

    def start(self, seat):
        """The distribution is given, so none is drawn."""


def against_numpy(name, game, outcomes, rounds, plain_rounds, target):
    def run():
        return plain.loop(game, [plain.AGENTS[name](), Source(outcomes)], plain_rounds, np.random.default_rng(0))

    return Comparison(playing(name, game, outcomes, rounds), Work("plain NumPy loop", run, plain_rounds), target)


def classifying(prices):
    """Equal games share a verdict, so this makes its own each time."""
    seat = load_game("dynamic_pricing", prices=prices).seat()

    def run():
        began = time.process_time()
        verdict = Classification(seat.given_loss, seat.symbols, 0.0)
        return verdict.kind, verdict.estimators, verdict.obstacle, time.process_time() - began

    def check(answer):
        assert answer[0] == "hard" and answer[-1] < CLASSIFY_SECONDS, f"{answer[0]} after {answer[-1]:.1f} s"

    title = f"classify {prices} prices with evidence, in verdicts a second (it fails below {1 / CLASSIFY_SECONDS})"
    return Comparison(Work(title, run, 1), check=check)


def classifying_a_graph(nodes):
    """Each node shows the losses of all the others, so two of them span most of the 2^nodes outcomes."""
    loss = load_game("bandit", arms=nodes).loss.astype(int)
    seat = PartialMonitoringGame(loss, (1 - np.eye(nodes, dtype=int)) * 2 ** np.arange(nodes) @ loss).seat()

    def check(verdict):
        assert verdict.kind == "easy"

    title = f"classify a feedback graph of {nodes} nodes, in verdicts a second"
    return Comparison(Work(title, lambda: Classification(seat.given_loss, seat.symbols, 0.0), 1), check=check)


def comparisons():
    yield against_numpy("neighborhood_watch2", load_game("spam", cost="1/2"), [0.51, 0.49], 10**6, 5000, 50)
    yield classifying(20)
    yield from map(classifying_a_graph, (8, 10))
    yield Comparison(playing("rand_cbp", load_game("dynamic_pricing", prices=40), np.full(40, 1 / 40), 1000))
    spam, forecasting = load_game("spam"), plain.sized(200)[0].replace(name="forecasting, 200 actions")
    pricing, bandit = load_game("dynamic_pricing", prices=20), load_game("bandit", arms=6)
    arms = np.linspace(0.3, 0.7, 6)[:, None]
    independent = np.where(bandit.loss == 1, arms, 1 - arms).prod(axis=0)
    for name in [name for name in plain.AGENTS if name != "random_fixed"]:
        yield against_numpy(name, spam, [0.7, 0.3], *((10_000, 10_000) if name in PLANNERS else (500_000, 3000)), 20)
        yield Comparison(playing(name, spam, [0.7, 0.3], 20_000, 64))
        if name in PLANNERS:  # their twins would take minutes in the games below
            yield against_numpy(name, load_game("dynamic_pricing"), np.full(5, 0.2), 300, 300, 2)
            continue
        # These play one horizon on both sides, since the cost of a round changes as they learn.
        yield against_numpy(name, forecasting, [0.7, 0.3], 500, 500, 1)
        yield against_numpy(name, bandit, independent, 1000, 1000, 1)
        if name not in ("neighborhood_watch2", "rel_exp3"):
            yield against_numpy(name, pricing, np.full(20, 0.05), 500, 500, 1)
