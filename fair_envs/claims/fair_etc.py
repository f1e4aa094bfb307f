"""Fair-ETC's two rates, from the abstract of Akash and Gajane (arXiv 2606.01159).

The procedure and the definition of the gap are our reconstruction, so these claims test that and not the paper's own.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fair_envs import registry
from fair_envs.claims.trial import BOUND, CONTRAST, TWO_THIRDS, Check, Trial, draw_growth, draw_power
from fair_envs.engine.numerics import Numbers
from fair_envs.games.fair_zero_sum import FairZeroSumGame
from fair_envs.games.loading import load_game
from fair_envs.matches.play import play
from fair_envs.results.plots import COLOURS
from fair_envs.results.result import Result
from fair_envs.results.statistics import mean_interval

_GAMES = ("biased_rps", "mixed2")


def etc_rate(trial: Trial, horizons: Sequence[float] = (1e4, 3e4, 1e5, 3e5, 1e6), runs: int = 96) -> Iterator[Check]:
    """Fair-ETC's regret grows like T^(2/3), and stays under its bound in self-play."""
    alone, opposed = trial.panels(2)
    alone.set(title="In self-play (dotted: the proved bound)", xlabel="horizon T", ylabel="exploitability")
    opposed.set(title="Against a best response", xlabel="horizon T", ylabel="Nash regret")
    for game, colour in zip(_GAMES, COLOURS, strict=False):
        results = [play(game, "fair_etc", horizon, runs, trial.seed) for horizon in horizons]
        finals = np.array([_exploitability(result) for result in results])
        exponent = draw_growth(alone, horizons, list(finals), game, color=colour)
        yield Check(f"{game}, self-play: exponent in T", exponent, *TWO_THIRDS)

        bounds = _bound(load_game(game), horizons)
        alone.plot(horizons, bounds, color=colour, **BOUND)
        shares = finals / bounds[:, None]
        yield Check(f"{game}, self-play: largest mean / bound", mean_interval(max(shares, key=np.mean)), most=1)

        players = ["fair_etc", "best_response"]
        regrets = [play(game, players, horizon, runs, trial.seed).values()[:, -1] for horizon in horizons]
        exponent = draw_growth(opposed, horizons, regrets, game, color=colour)
        yield Check(f"{game}, against a best response: exponent in T", exponent, *TWO_THIRDS)
    for ax in (alone, opposed):
        draw_power(ax, horizons, 80, 2 / 3, "slope 2/3")


def etc_gap(
    trial: Trial,
    gaps: Sequence[float] = (0.12, 0.08, 0.05, 0.03, 0.02),
    horizons: Sequence[float] = (6e4, 2e5, 6e5, 2e6),
    runs: int = 16,
) -> Iterator[Check]:
    """On a game with a strict saddle point, Fair-ETC given the gap pays order 1/gap^2, up to logarithms in T."""
    by_gap, by_horizon = trial.panels(2)
    longest, games = horizons[-1], [_vertex_game(gap) for gap in gaps]
    by_gap.set(title=f"Self-play for {longest:,.0f} rounds", xlabel="gap", ylabel="exploitability")
    by_horizon.set(title=f"Self-play at a gap of {gaps[0]}", xlabel="horizon T", ylabel="exploitability")

    def self_play(game: FairZeroSumGame, horizon: float, is_told: bool = True) -> Result:
        agent = registry.agent_class("fair_etc")(gap=game.solve().gap if is_told else None)
        return play(game, agent, horizon, runs, trial.seed, checkpoints=[horizon // 2])

    results = [self_play(game, longest) for game in games]
    finals = [_exploitability(result) for result in results]
    exponent = draw_growth(by_gap, gaps, finals, "given the gap", color=COLOURS[0])
    draw_power(by_gap, gaps, finals[0].mean() / 2, -2, "slope -2")
    by_gap.set_xticks(gaps, map(str, gaps))
    by_gap.set_xticks([], minor=True)
    yield Check("exponent in the gap", exponent, -2.25, -1.75)

    # Exploration lasts order 1/gap^2 by design. What could go wrong is the commitment that follows.
    late = np.array([np.diff(result.values("exploitability"))[:, 0] for result in results])
    yield Check("runs that are still exploitable in the second half", int(np.sum(late > 1e-9 * longest)), 0, 0)

    told = [_exploitability(self_play(games[0], horizon)) for horizon in horizons]
    yield Check("exponent in T", draw_growth(by_horizon, horizons, told, "given the gap", color=COLOURS[0]), most=1 / 6)
    untold = [_exploitability(self_play(games[0], horizon, is_told=False)) for horizon in horizons]
    draw_growth(by_horizon, horizons, untold, "without it", **CONTRAST)


def _vertex_game(gap: float) -> FairZeroSumGame:
    """The named game `vertex`, with the entry below its saddle point raised until the gap is as given."""
    game = load_game("vertex")
    payoffs = game.payoffs.copy()
    payoffs[1, 1] = payoffs[0, 1] - gap / (1 - game.alpha)
    return game.replace(payoffs=payoffs)


def _exploitability(result: Result) -> Numbers:
    return result.values("exploitability")[:, -1]


def _bound(game: FairZeroSumGame, horizons: Sequence[float]) -> Numbers:
    """Stated here, and not asked of the agent, so that an agent cannot pass by loosening its own bound."""
    cells, rounds = game.payoffs.size, np.array(horizons)
    confidence = np.log(2 * cells * rounds)
    samples = np.ceil((rounds / cells) ** (2 / 3) * (confidence / 2) ** (1 / 3))
    return cells * samples + rounds * np.sqrt(2 * confidence / samples) + 1
