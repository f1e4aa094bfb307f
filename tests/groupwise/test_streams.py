"""Games on generators. Only one chunk is kept here, so that short streams behave as long ones do."""

import copy
import itertools
import pickle
import tracemalloc

import gymnasium
import numpy as np
import pandas as pd
import pytest

from fair_envs import GroupwiseGame, play
from fair_envs.games.groupwise import stream
from tests.plain import groupwise as plain

RNG = np.random.default_rng(0)
LOSSES, GROUPS = RNG.random((5000, 3)), RNG.random((5000, 4)) < 0.4
TABLE = GroupwiseGame(LOSSES, GROUPS)


@pytest.fixture
def forgetful(monkeypatch):
    monkeypatch.setattr(stream, "KEPT_BYTES", 1)


def rows():
    return zip(LOSSES, GROUPS, strict=True)


def blocks():
    edges = [0, 1, 700, 700, 1024, 4500, 5000]
    return ((LOSSES[a:b], GROUPS[a:b]) for a, b in itertools.pairwise(edges))


def reused_arrays():
    losses, groups = np.zeros(3), np.zeros(4)
    for losses[:], groups[:] in rows():
        yield losses, groups


def unseeded():
    rng = np.random.default_rng()
    while True:
        yield rng.random((500, 3)), rng.random((500, 4)) < 0.4


def regrets(game, rounds=5000, **options):
    return play(game, "ada_normal_hedge", rounds, **options).group_regret


@pytest.mark.parametrize("source", [rows, blocks, reused_arrays])
def test_a_generator_gives_the_results_of_its_table_in_every_run(source, forgetful):
    game = GroupwiseGame(source)
    assert np.array_equal(regrets(game, runs=35, workers=2), regrets(TABLE, runs=35))
    assert np.array_equal(regrets(pickle.loads(pickle.dumps(game))), regrets(TABLE))
    np.testing.assert_allclose(game.group_losses(3000), GROUPS[:3000].T @ LOSSES[:3000])


def test_python_agents_play_generators_too(forgetful):
    result = play(GroupwiseGame(blocks), plain.AdaNormalHedge(), 1500, runs=2)
    np.testing.assert_allclose(result.group_regret, regrets(TABLE, 1500, runs=2), atol=1e-7)


def test_a_short_iterator_can_be_played_again_and_pickled():
    game = GroupwiseGame(rows())
    regrets(game, 2000)
    for each in (pickle.loads(pickle.dumps(game)), game, game.replace(name="again")):
        assert np.array_equal(regrets(each, runs=17), regrets(TABLE, runs=17))


def test_a_long_iterator_serves_once_and_then_says_so(forgetful):
    game = GroupwiseGame(rows())
    assert np.array_equal(regrets(game), regrets(TABLE))
    with pytest.raises(ValueError, match="row 1024 is needed again.*pass a function"):
        regrets(game)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(game)


def test_a_function_that_does_not_repeat_itself_is_caught(forgetful):
    game = GroupwiseGame(unseeded)
    regrets(game)
    with pytest.raises(ValueError, match="other rounds than before, within rows 0 to 1023"):
        regrets(game)
    with pytest.raises(ValueError, match="other rounds than before"):
        pickle.loads(pickle.dumps(game))


def test_a_function_that_hands_out_one_iterator_is_caught(forgetful):
    shared = itertools.chain(rows(), rows())
    game = GroupwiseGame(lambda: shared)
    regrets(game, 3000)
    with pytest.raises(ValueError, match="other rounds than before"):
        regrets(game, 3000)


def test_pickles_do_not_depend_on_how_far_the_game_was_played():
    game = GroupwiseGame(rows)
    before = pickle.dumps(game.stream)
    regrets(game)
    assert pickle.dumps(game.stream) == before


def test_environments_resets_and_copies_see_the_same_rounds(forgetful):
    env = gymnasium.make("GroupwiseExperts-v0", game=blocks, horizon=2100)
    for _ in range(2):
        env.reset(seed=0)
        rewards = [env.step(1)[1] for _ in range(1500)]
        for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
            assert rewards + [each.step(1)[1] for _ in range(600)] == (-LOSSES[:2100, 1]).tolist()


def test_memory_does_not_grow_with_the_rounds(forgetful):
    def peak(rounds):
        tracemalloc.start()
        regrets(GroupwiseGame(unseeded), rounds)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2000)
    assert peak(300_000) < peak(10_000) + 200_000  # the rows themselves take 8 MB


def test_blocks_of_frames_name_the_experts_and_groups():
    losses, groups = pd.DataFrame(LOSSES[:9], columns=list("abc")), pd.DataFrame(GROUPS[:9], columns=list("wxyz"))
    game = GroupwiseGame(iter([(losses, groups)]))
    assert (game.expert_names, game.group_names, game.max_rounds) == (tuple("abc"), tuple("wxyz"), 9)
    with pytest.raises(ValueError, match="row 9 has the columns"):
        GroupwiseGame(iter([(losses, groups), (losses[list("bac")], groups)]))


def test_a_generator_may_declare_its_range():
    game = GroupwiseGame(lambda: [(8 * LOSSES, GROUPS)], loss_range=(0, 8))
    assert np.array_equal(regrets(game), 8 * regrets(TABLE))


@pytest.mark.parametrize("length", [10, 1024, 2048, 3000])
def test_running_out_names_the_row(length):
    game = GroupwiseGame(lambda: itertools.islice(rows(), length))
    with pytest.raises(ValueError, match=f"no row {length}$"):
        regrets(game, length + 1)
    assert np.array_equal(regrets(game, length), regrets(TABLE, length))


@pytest.mark.parametrize(
    "bad, message",
    [
        (([0, np.nan, 0], [1, 0, 0, 0]), "row 2500 of losses has nan in column 1"),
        (([0, 2, 0], [1, 0, 0, 0]), "row 2500 of losses has 2.0 in column 1; .* range"),
        (([0, 0, 0], [1, 0, 0, 3]), "row 2500 of groups has 3.0 in column 3"),
        (([0, "0", 0], [1, 0, 0, 0]), "row 2500 of losses has '0'"),
        (([0, 0], [1, 0, 0, 0]), "row 2500 has 2 losses and 4 groups"),
        ((0.5, [1, 0, 0, 0]), "row 2500 must hold a list of losses"),
        ((LOSSES[:5], GROUPS[:3]), "row 2503 has no groups"),
        (None, "row 2500 must be a pair"),
    ],
)
def test_a_bad_round_is_named_every_time(bad, message):
    game = GroupwiseGame(lambda: itertools.chain(itertools.islice(rows(), 2500), [bad], rows()))
    for _ in range(2):
        with pytest.raises(ValueError, match=message):
            regrets(game)


def test_an_iterator_that_failed_is_not_taken_to_have_ended():
    game = GroupwiseGame(itertools.chain(itertools.islice(rows(), 2500), [None], rows()))
    with pytest.raises(ValueError, match="row 2500"):
        regrets(game)
    with pytest.raises(ValueError, match="failed there"):
        regrets(game)


def test_sources_that_are_no_stream_are_refused():
    with pytest.raises(ValueError, match="empty"):
        GroupwiseGame(iter([]))
    with pytest.raises(ValueError, match="needs a table"):
        GroupwiseGame(rows, order="sampled")
    with pytest.raises(TypeError, match="must return an iterable"):
        GroupwiseGame(lambda: 3)
