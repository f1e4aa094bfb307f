import itertools
import json
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from fair_envs import PartialMonitoringGame, Seat, load_game
from fair_envs.games.partial_monitoring import CloseCallWarning
from fair_envs.games.partial_monitoring.classification import classify

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "partial_monitoring.json").read_text())
BY_NAME = {entry["name"]: entry for entry in REFERENCE}
SPAM_FEEDBACK = [[0, 0], [0, 0], [0, 1]]
reference_games = pytest.mark.parametrize("entry", REFERENCE, ids=BY_NAME)


def fractions(matrix):
    return np.array([[Fraction(entry) for entry in row] for row in matrix])


def exact_loss(game):
    return fractions(game.arguments()["loss"])


FORMS = {
    "strings": lambda loss: loss,
    "fractions": fractions,
    "floats": lambda loss: fractions(loss).astype(float),
    "pi and offsets": lambda loss: math.pi * fractions(loss).astype(float) + np.sqrt(np.arange(len(loss[0])) + 2),
    "tiny": lambda loss: 1e-12 * fractions(loss).astype(float),
    "shifted": lambda loss: fractions(loss).astype(float) + 1e9,
    "one outcome shifted": lambda loss: fractions(loss).astype(float) - 1e9 * np.eye(len(loss[0]))[0],
    "noise": lambda loss: fractions(loss).astype(float) + 1e-13 * np.random.default_rng(0).normal(size=np.shape(loss)),
}


@st.composite
def small_games(draw):
    """Few distinct losses, so that ties, duplicates and degenerate actions are common."""
    actions, outcomes = draw(st.integers(1, 5)), draw(st.integers(1, 4))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    loss = rng.integers(0, draw(st.integers(2, 5)), (actions + 1, outcomes + 1)) * 2
    if draw(st.booleans()):
        loss = np.vstack([loss, (loss[0] + loss[1]) // 2])
    return PartialMonitoringGame(loss, rng.integers(0, 3, loss.shape) * rng.integers(0, 2, (len(loss), 1)))


def check_evidence(game):
    """Check a verdict from its evidence and the definitions alone."""
    verdict, rows = game.classify(), np.arange(game.shape[0])[:, None]
    loss, slack = (exact_loss(game), 0) if game.is_exact else (game.loss - game.loss.min(axis=0), verdict.tolerance)
    estimators = verdict.estimators
    assert set(estimators) == {pair for pair in verdict.neighbors if verdict.globally_observable[pair]}
    for (a, b), table in estimators.items():
        assert abs(table[rows, game.symbols].sum(axis=0) - (loss[a] - loss[b])).max() <= slack
        if verdict.locally_observable[a, b]:
            assert not np.delete(table, verdict.neighborhoods[a, b], axis=0).any()
    assert (verdict.obstacle is None) == (verdict.kind in ("trivial", "easy"))
    if verdict.obstacle:
        pair, actions, points = verdict.obstacle
        assert actions == (verdict.neighborhoods[pair] if verdict.kind == "hard" else tuple(range(game.shape[0])))
        for best, other, point in zip(pair, pair[::-1], points, strict=True):
            assert point.min() > 0 and abs(point.sum() - 1) <= 1e-12 * bool(slack)
            assert (loss @ point)[best] <= (loss @ point).min() + slack < (loss @ point)[other]
        for action, symbol in itertools.product(actions, range(len(game.alphabet))):
            assert abs((points[0] - points[1])[game.symbols[action] == symbol].sum()) <= 1e-12 * bool(slack)


def test_there_are_32_reference_games():
    assert len(REFERENCE) == 32


@reference_games
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("error")
def test_reference_games_match_in_every_field(entry, form):
    game = PartialMonitoringGame(FORMS[form](entry["loss"]), entry["feedback"])
    verdict = game.classify()
    found = {
        "class": verdict.kind,
        "status": verdict.status,
        "duplicates": verdict.duplicates,
        "neighbours": verdict.neighbors,
        "neighbourhoods": [verdict.neighborhoods[pair] for pair in verdict.neighbors],
        "locally_observable": [verdict.locally_observable[pair] for pair in verdict.neighbors],
        "globally_observable": [verdict.globally_observable[pair] for pair in verdict.neighbors],
        "weak_neighbours": verdict.weak_neighbors,
        "point_local": verdict.point_local,
    }
    assert json.loads(json.dumps(found)) == {field: entry[field] for field in found}
    assert entry["class_stated_by_origin"] in (None, verdict.kind)
    check_evidence(game)


@pytest.mark.parametrize(
    "cost, kind, status",
    [
        (0, "trivial", "pareto"),
        ("1/3", "easy", "pareto"),
        (1 / 3, "easy", "pareto"),
        ("1/2", "easy", "degenerate"),
        (0.5, "easy", "degenerate"),
        (0.7, "hard", "dominated"),
        (Fraction(1, 2) + Fraction(1, 10**40), "hard", "dominated"),
        (Fraction(1, 2) - Fraction(1, 10**400), "easy", "pareto"),
    ],
)
def test_the_spam_game_changes_class_with_its_cost(cost, kind, status):
    game = load_game("spam", cost=cost)
    assert (game.classify().kind, game.classify().status[2]) == (kind, status)
    check_evidence(game)


def near_tie(cost, **options):
    return PartialMonitoringGame([[0, 0.6], [0.6, 0], [cost, cost]], SPAM_FEEDBACK, **options)


@pytest.mark.filterwarnings("ignore::fair_envs.games.partial_monitoring.CloseCallWarning")
def test_floats_are_compared_with_a_tolerance():
    assert near_tie(0.1 + 0.2).classify().status[2] == "degenerate"
    assert near_tie(0.1 + 0.2).classify().kind == "easy"
    assert near_tie(0.1 + 0.2, tolerance=0).classify().kind == "hard"
    assert near_tie(0.300001).classify().kind == "hard"
    assert near_tie(0.300001, tolerance=1e-5).classify().kind == "easy"
    assert {near_tie(0.3 + excess).classify().kind for excess in (-0.59e-9, 0.59e-9)} == {"easy"}


def test_a_close_call_warns():
    with pytest.warns(CloseCallWarning):
        assert near_tie(0.3 + 0.61e-9).classify().kind == "hard"
    with pytest.warns(CloseCallWarning):
        assert PartialMonitoringGame(1e16 + 2 * np.eye(2), np.eye(2)).classify().kind == "trivial"
    with pytest.warns(CloseCallWarning):
        PartialMonitoringGame([[0, 1, 1e20], [1, 0, 1e20]], np.eye(2, 3)).classify()


@pytest.mark.filterwarnings("error")
def test_a_large_penalty_does_not_blur_the_other_actions():
    game = PartialMonitoringGame([[1, 0], [0, 1], [1e18, 1e18]], [[0, 0], [0, 1], [0, 0]])
    assert game.classify().kind == "easy"


@pytest.mark.parametrize(
    "game, largest", [(("spam", "1/3"), Fraction(1, 2)), (("spam", "1/2"), 1), (("apple_tasting", None), 1)]
)
def test_estimators_have_the_least_sup_norm(game, largest):
    name, cost = game
    verdict = load_game(name, **({"cost": cost} if cost else {})).classify()
    assert max(abs(table).max() for table in verdict.estimators.values()) == largest


def test_estimators_stay_exact_for_awkward_fractions():
    rng = np.random.default_rng(0)
    loss = [[Fraction(int(rng.integers(10**9)), 10**9 + int(rng.integers(99))) for _ in range(5)] for _ in range(6)]
    game = PartialMonitoringGame(loss, rng.integers(0, 3, (6, 5)))
    assert game.classify().estimators
    check_evidence(game)


@given(small_games())
def test_evidence_holds_for_any_game(game):
    check_evidence(game)
    check_evidence(game.replace(loss=game.loss / 7))


def dimension(points):
    return np.linalg.matrix_rank(np.array(points, float)) - 1 if len(points) else -1


@given(small_games())
def test_cells_have_the_dimensions_that_define_status_and_neighbours(game):
    verdict, loss, full = game.classify(), exact_loss(game), game.shape[1] - 1
    cells = [verdict.cell(action) for action in range(game.shape[0])]
    for action, cell in enumerate(cells):
        assert verdict.status[action] == {full: "pareto", -1: "dominated"}.get(dimension(cell), "degenerate")
        direction = np.random.default_rng(action).normal(size=full + 1)
        limits = game.loss[action] - game.loss
        farthest = linprog(direction, limits, np.zeros(len(loss)), np.ones((1, full + 1)), [1])
        assert farthest.fun == (pytest.approx((cell @ direction).min()) if len(cell) else None)
    for a, b in itertools.combinations(np.flatnonzero(np.array(verdict.status) == "pareto").tolist(), 2):
        shared = [point for point in cells[a] if loss[a] @ point == loss[b] @ point]
        assert ((a, b) in verdict.weak_neighbors) == bool(shared)
        assert ((a, b) in verdict.neighbors) == (dimension(shared) == full - 1)
        if (a, b) in verdict.neighbors:
            best = [c for c in range(len(loss)) if all(loss[c] @ point == loss[a] @ point for point in shared)]
            assert list(verdict.neighborhoods[a, b]) == best


@given(small_games(), st.randoms(use_true_random=False), st.fractions(Fraction(1, 1000), 1000), st.booleans())
def test_the_class_survives_relabelling_and_scaling(game, random, factor, as_floats):
    actions, outcomes = (random.sample(range(count), count) for count in game.shape)
    loss = exact_loss(game)[actions][:, outcomes] * factor + [random.randint(-5, 5) for _ in outcomes]
    names = [random.sample(["x", 7, -0.5], 3) for _ in actions]
    feedback = [[names[a][game.symbols[a, i]] for i in outcomes] for a in actions]
    before = game.classify()
    after = PartialMonitoringGame(loss.astype(float) if as_floats else loss, feedback).classify()
    assert (after.kind, after.point_local) == (before.kind, before.point_local)
    assert after.status == tuple(before.status[a] for a in actions)
    assert {tuple(sorted((actions[a], actions[b]))) for a, b in after.neighbors} == set(before.neighbors)


@pytest.mark.parametrize(
    "reference, name, options",
    [
        ("spam_c1_3", "spam", {}),
        ("spam_c1_2", "exhibit2", {}),
        ("trivial", "trivial", {}),
        ("hopeless", "hopeless", {}),
        ("bandit_3", "bandit", {"arms": 3}),
        ("apple_tasting", "apple_tasting", {}),
        ("label_efficient", "label_efficient", {}),
        ("dynamic_pricing_4", "dynamic_pricing", {"prices": 4}),
        ("dynamic_pricing_5", "dynamic_pricing", {}),
        ("dueling_3", "dueling_bandit", {}),
        ("exhibit1_differences_only", "exhibit1", {}),
        ("exhibit3_not_point_local", "exhibit3", {}),
        ("exhibit4_three_degenerate", "exhibit4", {}),
        ("theorem5_F3", "theorem5", {}),
        ("theorem5_F5", "theorem5", {"symbols": 5}),
    ],
)
def test_named_games_are_the_reference_games(reference, name, options):
    game, entry = load_game(name, **options), BY_NAME[reference]
    assert (exact_loss(game) == fractions(entry["loss"])).all()
    assert game.symbols.tolist() == entry["feedback"]


def test_full_information_shows_every_outcome():
    game = load_game("full_information", experts=3)
    assert (game.symbols == np.arange(8)).all() and game.classify().point_local


def test_dynamic_pricing_with_20_prices_is_hard():
    game = load_game("dynamic_pricing", prices=20)
    assert game.classify().kind == "hard"
    check_evidence(game)


@pytest.mark.parametrize("seed", range(8))
def test_feedback_graphs_have_the_classes_that_their_edges_give(seed):
    """Easy if each node is seen by itself or by all others, hard if by some."""
    rng, loss = np.random.default_rng(seed), load_game("bandit", arms=6).loss.astype(int)
    sees = rng.random((6, 6)) < (0.2, 0.5, 0.8, 0.9)[seed % 4]
    is_strong = sees.diagonal() | (sees.sum(axis=0) == 5)
    game = PartialMonitoringGame(loss, sees * 2 ** np.arange(6) @ loss)
    assert game.classify().kind == ("easy" if is_strong.all() else "hard" if sees.any(axis=0).all() else "hopeless")
    check_evidence(game)


def test_a_seat_leads_to_the_exact_games_own_classification():
    game = load_game("spam", cost=Fraction(1, 2) + Fraction(1, 10**30))
    assert classify(pickle.loads(pickle.dumps(game.seat(0, 100)))) is game.classify()
    assert classify(Seat(loss=game.loss, symbols=game.symbols)).kind == "easy" != game.classify().kind


def test_a_game_too_large_to_classify_is_refused():
    with pytest.raises(ValueError, match="limit"):
        load_game("dynamic_pricing", prices=300).classify()
