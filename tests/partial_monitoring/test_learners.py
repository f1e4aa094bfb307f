import dataclasses
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from fair_envs import (
    CannotPlayError,
    Feedback,
    PartialMonitoringGame,
    Seat,
    agents,
    load_game,
    load_learner,
    play,
    registry,
)
from fair_envs.agents.partial_monitoring.redistribute import redistribute, transfers_to, watched_actions
from fair_envs.games.catalogue import MAKERS
from fair_envs.opponents import Fixed, RandomFixed
from tests.plain import partial_monitoring as plain

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "partial_monitoring.json").read_text())
GAMES = {entry["name"]: PartialMonitoringGame(entry["loss"], entry["feedback"]) for entry in REFERENCE}
GAMES |= {name: game for name, maker in MAKERS.items() if (game := maker()).family == "partial_monitoring"}
NAMES = ["neighborhood_watch2", "rel_exp3", "forced_exploration", "cbp", "rand_cbp", "tspm", "ids", "exo"]


def objection(name, verdict):
    if verdict.kind == "hopeless":
        return "hopeless"
    if name == "neighborhood_watch2" and verdict.kind == "hard":
        return "not locally observable"
    if name == "exo" and verdict.unknowns > 500:
        return "limit"
    return "point-local" if name == "rel_exp3" and not verdict.point_local else None


def learnable(name):
    return [game for game in GAMES.values() if game.classify().neighbors and not objection(name, game.classify())]


def started(agent, game, horizon=None):
    agent.start(dataclasses.replace(game.seat(0, horizon), rng=np.random.default_rng(0)))
    return agent


def show(game, players, t, action, outcome, probability=1.0):
    for player in players:
        player.update(Feedback(t=t, action=action, probability=probability, symbol=game.symbols[action, outcome]))


class SameDraws:
    """NumPy's own SFC64, giving the numbers that a started agent is about to draw."""

    def __init__(self, agent):
        self.bits = np.random.SFC64()
        self.bits.state |= {"state": {"state": agent.saved_state()["random"].view(np.uint64)}}

    def random(self):
        return (int(self.bits.random_raw()) >> 12) / 2**52


def follow(name, game, rounds, outcomes, rng, has_horizon=True):
    """Our agent and the plain one, on one history."""
    kinds = registry.agent_class(name), plain.AGENTS[name]
    ours, theirs = (started(kind(), game, rounds if has_horizon else None) for kind in kinds)
    theirs.rng, rounding = SameDraws(ours), 1e-6 if name in ("exo", "ids") else 1e-9
    for t in range(1, rounds + 1):
        x = theirs.strategy(None)
        np.testing.assert_allclose(ours.strategy(None), x, atol=rounding, err_msg=f"round {t} of {game.loss}")
        action = x[:-1].cumsum().searchsorted(rng.random())
        show(game, (ours, theirs), t, action, outcomes[:-1].cumsum().searchsorted(rng.random()), x[action])
    return ours, theirs


@pytest.mark.parametrize("name", NAMES)
def test_each_game_is_played_or_refused_with_the_reason(name):
    for title, game in GAMES.items():
        verdict = game.classify()
        if reason := objection(name, verdict):
            with pytest.raises(CannotPlayError, match=reason):
                play(game, [name, RandomFixed()], 10)
            continue
        result = play(game, [name, RandomFixed()], 300, runs=2)
        assert np.isfinite(result.regret).all(), title
        if verdict.kind == "trivial":
            assert not result.regret[..., 0].any() and (result.strategies[0][..., verdict.pareto[0]] == 1).all()


def has_rival_estimators(game):
    """Whether several global estimators are least, so that two right implementations may differ."""
    cells = plain.geometry(game.seat())
    pairs = [(a, cells.pareto[0]) for a in cells.pareto[1:]]
    return not np.allclose(
        *([cells.estimator(pair, cells.actions, nudge) for pair in pairs] for nudge in (1e-4, -1e-4))
    )


@pytest.mark.parametrize("name", NAMES[:4])
def test_agents_follow_plain_numpy_round_by_round(name):
    rng = np.random.default_rng(0)
    games = [game for game in learnable(name) if name != "forced_exploration" or not has_rival_estimators(game)]
    assert len(games) > len(learnable(name)) / 2
    for game in games:
        follow(name, game, 150, rng.dirichlet(np.ones(game.shape[1]) / 2), rng)


@pytest.mark.parametrize("title", ["spam", "label_efficient", "dynamic_pricing", "exhibit4", "dueling_bandit"])
@pytest.mark.parametrize("name", ["tspm", "ids"])
def test_samplers_follow_plain_numpy_given_the_same_draws(name, title):
    game, rng = GAMES[title], np.random.default_rng(0)
    ours, theirs = follow(name, game, 200 if title == "spam" else 25, rng.dirichlet(np.ones(game.shape[1]) * 5), rng)
    np.testing.assert_allclose(ours.state.posterior.u, theirs.u, atol=1e-7)


@pytest.mark.parametrize("title", ["spam", "label_efficient", "dynamic_pricing", "exhibit4", "theorem5"])
@pytest.mark.parametrize("has_horizon", [True, False])
def test_exo_follows_plain_numpy_and_has_its_certificate(title, has_horizon):
    game, rng = GAMES[title], np.random.default_rng(0)
    ours, theirs = follow("exo", game, 150, rng.dirichlet(np.ones(game.shape[1]) / 2), rng, has_horizon)
    assert ours.state.certificate[0] == pytest.approx(theirs.certificate)


def test_rel_exp3_follows_plain_numpy_once_actions_drop_out_and_beyond_64_of_them():
    rng = np.random.default_rng(0)
    follow("rel_exp3", plain.sized(5)[0], 6000, np.array([0.95, 0.05]), rng)
    follow("rel_exp3", plain.sized(66)[0], 30, np.array([0.05, 0.95]), rng)


@pytest.mark.parametrize("title", ["dynamic_pricing", "exhibit4", "dueling_bandit", "three_outcome_kernel"])
def test_cbp_finds_the_region_that_linear_programs_find(title):
    game, rng = GAMES[title], np.random.default_rng(1)
    oracle, seen = started(plain.CBP(), game), set()
    for _ in range(12):
        ours, outcomes = started(agents.CBP(alpha=rng.choice([1e-4, 0.01, 0.05])), game), rng.random(game.shape[1]) ** 3
        for t in range(1, 5 * game.shape[0]):
            show(game, [ours], t, t % game.shape[0], rng.choice(game.shape[1], p=outcomes / outcomes.sum()))
            ours.strategy()
        region = ours.state.region
        plausible, observers = oracle.survey(region.signs)
        assert (region.plausible == plausible).all()
        assert (plausible | bool(region.needs_outsiders[0]) == plausible | observers).all()
        seen.add(tuple(plausible))
    assert len(seen) > 1


def test_rand_cbps_top_point_is_one_step_short_of_cbps_width():
    pair = agents.CBP(1.01 * (19 / 20) ** 2), agents.RandCBP(top_probability=1)
    regrets = [play("bandit", [agent, Fixed([0.1, 0.4, 0.3, 0.2])], 3000).regret for agent in pair]
    assert (regrets[0] == regrets[1]).all()


def test_rand_cbp_decides_as_often_as_its_widths_say():
    game = GAMES["apple_tasting"]
    agent = started(agents.RandCBP(), game)
    for t, (action, outcome) in enumerate([(0, 0), (1, 0), *[(1, 1)] * 8], 1):
        show(game, [agent], t, action, outcome)
    # The estimator is (0; 1, -1), so the estimate is -7/9 and the spread 1/3. Only while in doubt does it taste.
    points = np.linspace(0, np.sqrt(1.01 * np.log(11)), 21)[:-1]
    assert points.max() / 3 < 7 / 9 and all(agent.strategy()[0] == 1 for _ in range(50))
    for t in range(11, 15):
        show(game, [agent], t, 1, 0)
    points = np.linspace(0, np.sqrt(1.01 * np.log(15)), 21)[:-2]
    chance = np.average(points / np.sqrt(13) > 3 / 13, weights=np.exp(-(points**2) / 2))
    assert stats.binomtest(int(sum(agent.strategy()[1] for _ in range(4000))), 4000, chance).pvalue > 1e-3


def test_rand_cbp_draws_a_width_for_each_pair():
    game = GAMES["spam"]
    agent = started(agents.RandCBP(), game)
    for t, (action, outcome) in enumerate([(0, 0), (1, 0), *[(2, 0), (2, 1)] * 4], 1):
        show(game, [agent], t, action, outcome)
    # The two pairs mirror each other, so one width would decide both or neither.
    decided = np.array([(agent.strategy(), agent.state.cbp.region.signs != 0)[1] for _ in range(500)])
    assert decided.mean(axis=0).min() > 0.3 and abs(np.corrcoef(decided.T)[0, 1]) < 0.15


@st.composite
def easy_games(draw):
    """Mixtures and copies of rows make degenerate and duplicate actions. They alone show the outcome."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = list(rng.integers(0, 5, (draw(st.integers(2, 4)), draw(st.integers(2, 3)))) * Fraction(1, 4))
    blind = len(rows) * draw(st.booleans())
    for _ in range(draw(st.integers(1, 5))):
        share, (a, b) = Fraction(int(rng.integers(4)), 3), rng.choice(len(rows), 2, replace=False)
        rows.append(share * rows[a] + (1 - share) * rows[b])
    game = PartialMonitoringGame(rows, np.outer(np.arange(len(rows)) >= blind, range(len(rows[0]))))
    assume(game.classify().kind == "easy")
    return game


@given(easy_games(), st.integers(0, 2**32))
def test_redistribute_keeps_the_loss_and_is_the_books(game, seed):
    verdict, p, q = game.classify(), *np.zeros((2, game.shape[0]))
    watched = watched_actions(verdict)
    transfers = transfers_to(verdict, [d for d in watched if d not in verdict.pareto])
    p[list(verdict.pareto)] = np.random.default_rng(seed).dirichlet(np.ones(len(verdict.pareto)))
    redistribute(transfers, p, q)
    np.testing.assert_allclose(q @ game.loss, p @ game.loss, atol=1e-14)
    books = p.copy()
    for (d, a, b), (alpha, _) in zip(transfers.actions, transfers.shares, strict=True):
        share = alpha * books[b] / (alpha * books[b] + (1 - alpha) * books[a])
        givers = [(c, part) for c, part in ((a, share), (b, 1 - share)) if part]
        rho = min(p[c] / (books[c] * part) for c, part in givers) / (2 * len(watched))
        books[d] = rho * sum(part * books[c] for c, part in givers)
        for c, part in givers:
            books[c] *= 1 - rho * part
    np.testing.assert_allclose(q, books, atol=1e-14)


@given(easy_games(), st.sampled_from([1e-6, 0.01, 0.5]), st.sampled_from([0.01, 1, 300]))
def test_redistribute_gives_every_watcher_its_share(game, gamma, eta):
    agent = agents.NeighborhoodWatch2(gamma=gamma, eta=eta)
    learner = play(game, [agent, RandomFixed()], 30, keep="learners").learners[0][0]
    verdict, played, state = game.classify(), learner.strategy(), learner.state
    watched, pareto, edges = watched_actions(verdict), list(verdict.pareto), state.graph.edges
    count, slack = len(watched), 1 - 1e-12
    kept = (played - gamma / count * np.isin(verdict.actions, watched)) / (1 - gamma)
    np.testing.assert_allclose(kept @ game.loss, state.visits @ game.loss[pareto], atol=1e-12)
    assert (played[pareto] >= state.visits / 4).all() and (played[watched] >= gamma / count * slack).all()
    assert not np.delete(played, watched).any()
    for place, (j, p) in enumerate(zip(pareto, state.visits, strict=True)):
        assert (played[list(verdict.duplicates[j])] >= p / (4 * count) * slack).all()
        for edge in range(edges.starts[place], edges.starts[place + 1]):
            members = verdict.neighborhoods.get(tuple(sorted((j, pareto[edges.items[edge]]))), ())
            others = [b for b in members if b not in verdict.duplicates[j]]
            assert (played[others] >= p * state.by_edge[edge] / (4 * count) * slack).all()


@pytest.mark.parametrize("name", NAMES)
def test_play_is_the_same_in_any_units(name):
    game = GAMES["bartok_3"]
    scaled = game.replace(loss=[[64 * Fraction(x) - 7 for x in row] for row in game.arguments()["loss"]])
    ours, theirs = (play(each, [name, RandomFixed()], 200).regret[0, -1, 0] for each in (scaled, game))
    assert (game.loss.min(), game.loss.max()) == (0, 1) and ours == pytest.approx(64 * theirs)


@pytest.mark.parametrize("name", ["neighborhood_watch2", "cbp", *NAMES[4:]])  # whose rules are scale-free
def test_tiny_exact_losses_are_learnt_like_large_ones(name):
    game = GAMES["apple_tasting"]
    tiny = game.replace(loss=np.eye(2, dtype=int) * Fraction(1, 2**100))
    ours, theirs = (play(each, [name, Fixed([0.2, 0.8])], 500).strategies[0] for each in (tiny, game))
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_learner_plays_on_identically(name, tmp_path):
    game = GAMES["bartok_3"]

    def moves(learner):
        for t in range(40):
            yield (action := learner.act())
            learner.observe(symbol=game.symbols[action, t * t % 3])

    learner = registry.agent_class(name)().learner(game.seat(0, 100))
    list(moves(learner))
    learner.save(tmp_path / "learner.npz")
    assert list(moves(load_learner(tmp_path / "learner.npz"))) == list(moves(learner))


def test_a_symbol_that_the_action_never_shows_is_an_error():
    learner = agents.CBP().learner(GAMES["spam"].seat())
    assert learner.act() == 0
    with pytest.raises(ValueError, match="never shows"):
        learner.observe(symbol=1)
    learner.observe(symbol=0)
    assert learner.act() == 1


def test_the_minimax_agent_goes_by_size_and_class():
    assert type(agents.minimax_agent("spam")) is type(agents.minimax_agent("label_efficient")) is agents.ExO
    assert type(agents.minimax_agent(load_game("dynamic_pricing", prices=10))) is agents.ExO
    assert type(agents.minimax_agent(load_game("dynamic_pricing", prices=11))) is agents.ForcedExploration
    assert type(agents.minimax_agent(load_game("bandit", arms=5))) is agents.NeighborhoodWatch2
    with pytest.raises(CannotPlayError, match=r"hopeless, so no agent exists.*\(3/4, 1/4\)"):
        agents.minimax_agent("hopeless")


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: agents.NeighborhoodWatch2(delta=0), "delta"),
        (lambda: agents.NeighborhoodWatch2(gamma=1.5), "gamma"),
        (lambda: agents.NeighborhoodWatch2(redistribute="no"), "True or False"),
        (lambda: agents.ForcedExploration("targetted"), "Did you mean 'targeted'"),
        (lambda: agents.RelExp3(0.5), "epsilon"),
        (lambda: agents.RandCBP(points=1), "points"),
        (lambda: agents.TSPM(attempts=0), "attempts"),
        (lambda: agents.ForcedExploration().learner(GAMES["spam"].seat()), "horizon"),
        (lambda: agents.CBP().learner(Seat(actions=3)), "partial-monitoring game"),
        (lambda: agents.ExO().learner(load_game("bandit", arms=7).seat()), "903, and its limit is 500"),
        (lambda: play("hopeless", ["exo", "uniform"], 10), r"hopeless.*\(3/4, 1/4\)"),
        (lambda: play("spam", ["uniform", "cbp"], 10), "symbol"),
        (lambda: play(load_game("dynamic_pricing", prices=300), ["cbp", "uniform"], 10), "limit"),
    ],
)
def test_mistakes_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
