import _thread
import gc
import pickle
import threading
import time
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest

import fair_envs
from fair_envs import Agent, CannotPlayError, CompiledAgent, FairZeroSumGame, agents, load_game, play
from fair_envs.opponents import BestResponse, Fixed, InformedHedge, Replay, Uniform

GAME = load_game("biased_rps")
PAIR = [agents.Exp3IX(), InformedHedge()]


class Spy(Agent):
    """Plays at random and keeps everything it is given."""

    def start(self, seat):
        self.seat, self.seen, self.contexts = seat, [], []

    def strategy(self, context):
        self.contexts.append(context)
        return self.seat.rng.dirichlet(np.ones(self.seat.actions))

    def update(self, feedback):
        self.seen.append(feedback)


class Says(Agent):
    def __init__(self, answer):
        self.answer = answer

    def strategy(self, context):
        return self.answer


def assert_same(first, second, runs=slice(None)):
    for name in first.metrics:
        np.testing.assert_array_equal(first.metrics[name][:, -1], second.metrics[name][runs, -1])


@pytest.mark.parametrize("noise", ["bernoulli", "gaussian"])
@pytest.mark.parametrize("agent", [agents.Exp3IX(), agents.TsallisINF(), agents.FairUCB()])
def test_a_run_has_the_same_bits_however_it_is_batched(agent, noise):
    game, players = GAME.replace(noise=noise), [agent, InformedHedge()]
    many = play(game, players, 20_000, runs=64, workers=2)
    assert_same(play(game, players, 20_000, runs=1, checkpoints=[3, 999]), many, slice(1))
    assert_same(play(game, players, 20_000, runs=19, workers=1), many, slice(19))
    assert_same(play(game, players, 20_000, runs=5, first_run=59), many, slice(59, 64))
    assert len(set(many.regret[:, -1, 0])) == 64
    assert play(game, players, 20_000, seed=1).regret[0, -1, 0] not in many.regret[:, -1, 0]


def test_a_list_of_games_plays_one_run_each_in_order():
    games = [load_game("random_matrix", seed=i, alpha=0.5 if i % 5 == 0 else 0.1) for i in range(25)]
    together = play(games, [agents.Exp3IX(), "equilibrium"], 500)
    for run, game in enumerate(games):
        assert_same(play(game, [agents.Exp3IX(), "equilibrium"], 500, first_run=run), together, slice(run, run + 1))


def test_runs_can_be_given_their_own_numbers():
    assert_same(play(GAME, PAIR, 50, runs=3, first_run=[4, 0, 4]), play(GAME, PAIR, 50, runs=5), [4, 0, 4])


def test_result_shapes_frame_and_printout():
    result = play(GAME, ["fair_ucb", InformedHedge], rounds=1e3, runs=3, checkpoints=[10, 1])
    assert result.rounds.tolist() == [1, 10, 1000]
    assert result.regret.shape == result.metrics["exploitability"].shape == (3, 3, 2)
    assert result.strategies[0].min() >= 0.1 - 1e-12
    frame = result.to_frame().query("metric == 'regret' and seat == 0 and round == 10")
    np.testing.assert_array_equal(frame.sort_values("run")["value"], result.regret[:, 1, 0])
    assert set(frame["agent"]) == {"FairUCB"}
    assert all(word in str(result) for word in ("FairUCB", "Nash regret", "±", "row_share[rock]"))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).row_share, result.row_share)


def test_plots_draw_the_mean_and_the_bound():
    result = play(GAME.replace(payoffs=10 * GAME.payoffs), PAIR, 1000, runs=4)
    mean, bound, _ = result.plot().lines
    np.testing.assert_array_equal(mean.get_ydata(), result.regret[:, :, 0].mean(axis=0))
    assert bound.get_ydata()[-1] == pytest.approx(10 * 3 * np.sqrt(3 * 1000 * np.log(3)))
    assert len(result.plot("exploitability").lines) == 1
    assert [line.get_label() for line in result.plot("row_share").lines] == ["rock", "paper", "scissors", "floor"]


def test_single_runs_are_listed_in_order_without_a_rank():
    names = ["hedge", "ada_normal_hedge", "uniform"]
    table = fair_envs.ranking([play("two_phase", name, 1000) for name in names])
    assert [line.split()[0] for line in table.splitlines()[1:]] == ["AdaNormalHedge", "Uniform", "Hedge"]
    table = str(fair_envs.compare("two_phase", names, rounds=1000, runs=1, jobs=1))
    assert [line.split()[0] for line in table.splitlines()[-3:]] == ["ada_normal_hedge", "uniform", "hedge"]


def test_self_play_is_ranked_by_exploitability_and_differing_settings_are_named():
    table = fair_envs.ranking([play("biased_rps", name, 10_000, runs=8) for name in ("uniform", "fair_etc")])
    assert "exploitability" in table and table.splitlines()[1].split()[:2] == ["1", "FairETC"]
    settings = [("biased_rps", "informed_hedge"), ("mixed2", "best_response")]
    table = fair_envs.ranking([play(game, ["exp3_ix", rival], 100, runs=2) for game, rival in settings])
    assert all(word in table for word in ("Nash regret", "biased_rps", "mixed2", "InformedHedge", "BestResponse"))


def test_ranking_orders_agents_and_marks_ties():
    results = [play(GAME, [agent, InformedHedge()], 3000, 16) for agent in ("uniform", "equilibrium", "equilibrium")]
    rows = [line.split()[:2] for line in fair_envs.ranking(results).splitlines()[1:]]
    assert rows == [["1=", "Equilibrium"], ["1=", "Equilibrium"], ["3", "Uniform"]]


def test_trace_joint_and_learners():
    players = [Spy(), agents.FairUCB()]
    result = play(GAME, players, 60, runs=2, checkpoints=range(1, 61), keep=("trace", "joint", "learners"))
    assert_same(play(GAME, players, 60, runs=2), result)
    np.testing.assert_allclose(result.joint, np.einsum("rti,rtj->rij", *result.strategies) / 60)
    row, column = (result.trace.query(f"run == 1 and seat == {seat}") for seat in range(2))
    seen = result.learners[0][1].seen
    assert [(f.t, f.action, f.reward, f.probability) for f in seen] == list(
        zip(row["round"], row["action"], row["reward"], row["probability"], strict=True)
    )
    assert [f.opponent_actions[0] for f in seen] == column["action"].tolist()
    counts = np.histogram2d(column["action"], row["action"], bins=[range(4)] * 2)[0]
    np.testing.assert_array_equal(result.learners[1][1].state.model.counts, counts)
    assert not vars(players[0])


def test_a_kept_learner_goes_on_where_the_match_stopped():
    kept = play(GAME, PAIR, 100, runs=16, keep="learners").learners[0][5]
    np.testing.assert_allclose(0.7 * kept.strategy(None) + 0.1, play(GAME, PAIR, 101, runs=6).strategies[0][5, -1])


def test_a_match_that_draws_nothing_is_played_once_for_each_game(monkeypatch):
    from fair_envs.matches.batch import Batch

    played, real = [], Batch.play
    monkeypatch.setattr(Batch, "play", lambda self, report: played.append(len(self._numbers)) or real(self, report))
    games = [load_game("random_general_sum", seed=seed) for seed in range(2)]
    result = play([games[0], games[1], games[1], games[0]], "hedge", 50)
    assert played == [2]
    for run, game in enumerate([0, 1, 1, 0]):
        assert_same(play(games[game], "hedge", 50), result, slice(run, run + 1))
    for rival in ("random_fixed", "exp3_ix", Spy()):
        assert len(set(play(games[0], ["hedge", rival], 50, runs=3).regret[:, -1, 0])) == 3


def test_a_wrong_keyword_and_a_wrong_family_name_the_fix():
    with pytest.raises(TypeError, match="unexpected keyword argument 'horizon'.*rounds="):
        play(GAME, PAIR, horizon=10)
    with pytest.raises(CannotPlayError, match="family='fair_zero_sum'"):
        play("pennies", "fair_ucb", 10)


def test_no_learner_can_reach_the_payoffs():
    game = FairZeroSumGame([[0.123456, 0.654321], [0.777123, 0.314159]])
    spy = play(game, [Spy(), InformedHedge()], 20, keep="learners").learners[0][0]
    seen, frontier = {}, [vars(spy)]
    while frontier:
        thing = frontier.pop()
        if id(thing) not in seen and not isinstance(thing, type) and not callable(thing):
            seen[id(thing)] = thing
            frontier += [thing.base] if isinstance(thing, np.ndarray) else gc.get_referents(thing)
    arrays = [thing for thing in seen.values() if isinstance(thing, np.ndarray)]
    assert len(arrays) >= 20
    assert not any(np.isin(array, game.payoffs).any() for array in arrays)
    assert not any(isinstance(thing, fair_envs.Game) for thing in seen.values())
    with pytest.raises(AttributeError, match="hides 'payoffs'"):
        _ = spy.seen[0].payoffs


def test_an_informed_opponent_in_python_gets_the_secrets():
    class Insider(Spy):
        informed, needs = True, ("current_strategies", "submitted_actions")

    result = play(GAME, [Fixed([0, 0.25, 0.75]), Insider()], 50, keep=("learners", "trace"))
    insider = result.learners[1][0]
    assert insider.seat.game == GAME
    np.testing.assert_array_equal(insider.contexts[-1], [[0, 0.25, 0.75]])
    assert [f.submitted_actions[0] for f in insider.seen] == result.trace.query("seat == 0")["submitted"].tolist()
    Insider.informed = False
    with pytest.raises(CannotPlayError, match="informed = True"):
        play(GAME, [Uniform(), Insider()], 5)


def test_a_subclass_of_a_compiled_agent_may_override_in_python():
    class Same(agents.Exp3IX):
        def update(self, feedback):
            super().update(feedback)

    np.testing.assert_allclose(
        play(GAME, [Same(), InformedHedge()], 300).regret, play(GAME, PAIR, 300).regret, atol=1e-9
    )


@pytest.mark.parametrize("answer", [[0.5, 0.6, 0], [np.nan] * 3, [1.5, -0.5, 0], [0.5, 0.5], 1 / 3, None, "abc"])
def test_a_strategy_that_is_no_distribution_is_an_error(answer):
    with pytest.raises(ValueError, match="seat 0 gave the strategy .* in round 1"):
        play(GAME, [Says(answer), Uniform()], 5)


def test_float32_strategies_are_renormalised():
    result = play(GAME, [Uniform(), Says(np.full(3, 1 / 3, np.float32))], 5)
    np.testing.assert_allclose(result.strategies[1], 1 / 3, rtol=1e-15)


class Faulty(NamedTuple):
    raises: int

    def strategy(self, turn, out):
        if self.raises and turn.t == 40:
            raise KeyError("from a kernel")
        for a in range(len(out)):
            out[a] = 1 / len(out) if turn.t < 50 else np.nan


@pytest.mark.parametrize(("raises", "error"), [(0, ValueError), (1, KeyError)])
@pytest.mark.parametrize("runs", [1, 64])
def test_a_compiled_learners_failure_reaches_the_caller(raises, error, runs):
    class Broken(CompiledAgent):
        vectorised = True

        def initial_state(self, seat):
            return Faulty(raises)

    with pytest.raises(error, match="from a kernel|not a probability distribution"):
        play(GAME, [Broken(), Uniform()], 10**5, runs, workers=2)


@pytest.mark.parametrize("runs", [1, 64])
def test_ctrl_c_stops_a_long_match_and_its_threads(runs):
    play(GAME, PAIR, 10, runs)
    threads = set(threading.enumerate())
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        play(GAME, PAIR, 10**12, runs, workers=2)
    timer.join()
    time.sleep(0.05)
    assert not [thread for thread in set(threading.enumerate()) - threads if "ThreadPool" in thread.name]


def test_memory_does_not_grow_with_rounds():
    def peak(rounds):
        tracemalloc.start()
        play(GAME, PAIR, rounds, checkpoints=[])
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(10)
    assert peak(10**6) < peak(10**3) + 50_000


def test_progress_is_shown_on_request(capsys):
    play(GAME, PAIR, 100)
    assert not capsys.readouterr().err
    play(GAME, PAIR, 100, progress=True)
    assert "rounds" in capsys.readouterr().err


class NeedsPayoffs(Says):
    needs = ("payoffs",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": ["fair_ubc", "uniform"]}, "Did you mean 'fair_ucb'"),
        ({"game": "baised_rps"}, "Did you mean 'biased_rps'"),
        ({"agents": [NeedsPayoffs(1), "uniform"]}, "every action's payoff.*Agents that can: .*exp3_ix"),
        ({"agents": [BestResponse(), BestResponse()]}, "at most one seat"),
        ({"agents": [Fixed([1, 0]), "uniform"]}, "2 entries"),
        ({"agents": ["uniform", Replay([0] * 9)]}, "9 recorded rounds"),
        ({"agents": ["uniform", Replay([0] * 9 + [3])]}, r"actions\[9\] is 3"),
        ({"agents": ["uniform", Replay(["rock"] * 9 + ["stone"])]}, "stone"),
        ({"agents": ["uniform"]}, "2 seats"),
        ({"rounds": 0}, "rounds"),
        ({"rounds": 2.5}, "whole number"),
        ({"rounds": 1e20}, "limit"),
        ({"runs": -1}, "runs"),
        ({"seed": -1}, "seed"),
        ({"checkpoints": [11]}, "beyond"),
        ({"keep": "traces"}, "Did you mean 'trace'"),
        ({"keep": "trace", "rounds": 1e9}, "limit"),
        ({"game": [GAME, "mixed2"]}, "shape"),
        ({"game": [GAME, GAME], "runs": 3}, "one run each"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        play(**{"game": GAME, "agents": PAIR, "rounds": 10} | arguments)


def test_the_frame_has_each_runs_own_number():
    result = play(GAME, PAIR, 5, runs=2, first_run=[5, 9], keep="trace")
    assert result.to_frame().run.unique().tolist() == result.trace.run.unique().tolist() == [5, 9]
    assert_same(play(GAME, PAIR, 5, runs=2, first_run=result.first_run), result, slice(None))
