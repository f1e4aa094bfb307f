"""Long matches run as one fused function, which must change nothing but the time."""

import _thread
import ctypes
import math
from typing import NamedTuple

import numpy as np
import pytest

from fair_envs import CompiledAgent, agents, load_game, play, registry
from fair_envs.engine import routine
from fair_envs.engine.native import fusion
from fair_envs.seats.admission import CannotPlayError
from fair_envs.seats.port import InvalidStrategyError

COMPILED = [name for name, agent in registry.default_agents() if not agent.is_plain() and not agent.informed]


@pytest.fixture
def fused(monkeypatch):
    """Whether each batch since the last `clear` was fused."""
    seen = []

    def watched(blueprint, rounds):
        address = fusion.fused_address(blueprint, rounds)
        seen.append(address is not None)
        return address

    monkeypatch.setattr(routine, "fused_address", watched)
    monkeypatch.setattr(routine, "_WORTH_COUNTING", 0)
    return seen


@pytest.fixture
def both_ways(fused, monkeypatch):
    def compare(*arguments, **options):
        results = []
        for threshold in (math.inf, 0):
            monkeypatch.setattr(fusion, "BREAK_EVEN", threshold)
            fused.clear()
            results.append(play(*arguments, **options))
            assert set(fused) == {threshold == 0}
        assert results[0].to_frame().equals(results[1].to_frame())
        for plain, joined in zip(results[0].strategies, results[1].strategies, strict=True):
            assert plain.tobytes() == joined.tobytes()
        return results

    return compare


@pytest.mark.parametrize("name", COMPILED)
def test_every_agent_keeps_its_bits_alone_and_in_lanes(name, both_ways):
    for game, players in (
        ("biased_rps", [name, "informed_hedge"]),
        ("spam", [name, "uniform"]),
        ("spam", ["uniform", name]),
        ("tilted_shapley", [name, "hedge"]),
        ("two_phase", [name]),
        ("prisoners_dilemma", [name, "random_fixed"]),
    ):
        try:
            both_ways(game, players, 300, runs=17, metrics=())
        except CannotPlayError:
            continue
        return
    pytest.fail(f"{name} can play none of these games")


def test_large_tables_varied_games_and_recorders_keep_their_bits(both_ways):
    games = [load_game("random_general_sum", players=3, actions=7, seed=seed) for seed in range(33)]
    plain, joined = both_ways(games, agents.Hedge(), 100, keep=["trace", "joint"], metrics="swap_regret")
    assert plain.trace.equals(joined.trace)
    np.testing.assert_array_equal(plain.joint, joined.joint)


def test_one_fused_function_serves_other_games_and_settings(both_ways):
    both_ways(load_game("random_general_sum", seed=0), agents.Hedge(0.1), 100)
    compiled = fusion._fused.cache_info().misses
    both_ways(load_game("random_general_sum", seed=1), agents.Hedge(0.7), 200)
    assert fusion._fused.cache_info().misses == compiled


def test_rounds_add_up_over_calls_until_fusing_pays(fused, monkeypatch):
    monkeypatch.setattr(fusion, "BREAK_EVEN", 250)
    monkeypatch.setattr(fusion, "_is_on_disk", lambda blueprint: False)
    for game in ("tilted_shapley", "tilted_shapley", "tilted_pennies", "tilted_shapley"):
        play(game, agents.Hedge(), 100)
    assert fused == [False, False, False, True]


def test_fused_code_on_disk_serves_a_short_match_unless_it_is_damaged(fused, monkeypatch, tmp_path):
    game, file, linked, link = load_game("random_general_sum", actions=[3, 100]), tmp_path / "fused", [], fusion._linked
    monkeypatch.setattr(fusion, "_file", lambda blueprint: file)
    monkeypatch.setattr(fusion, "_linked", lambda *arguments: linked.append(1) or link(*arguments))

    def regret(break_even):
        for remembered in (fusion._address, fusion._fused, fusion._is_on_disk):
            remembered.cache_clear()
        monkeypatch.setattr(fusion, "BREAK_EVEN", break_even)
        return play(game, agents.Hedge(), 100).regret.tolist()

    assert regret(1e6) == regret(0) == regret(1e6)
    assert fused == [False, True, True] and len(linked) == 1
    file.write_bytes(file.read_bytes()[:-9] + bytes(9))
    assert regret(1e6) == regret(math.inf) and len(linked) == 2


def test_ctrl_c_inside_a_callback_from_llvm_is_not_lost(fused, monkeypatch):
    build, callback = fusion._fused, ctypes.CFUNCTYPE(None)(lambda: _thread.interrupt_main())

    def interrupted(blueprint):
        callback()  # as in LLVM's callbacks, an exception raised in here goes nowhere
        return build(blueprint)

    monkeypatch.setattr(fusion, "BREAK_EVEN", 0)
    monkeypatch.setattr(fusion, "_fused", interrupted)
    fusion._address.cache_clear()
    with pytest.raises(KeyboardInterrupt):
        play("tilted_shapley", agents.Hedge(), 100)


class FaultyState(NamedTuple):
    raises: bool

    def strategy(self, turn, out):
        out[:] = np.ones(len(out)) / len(out)
        if turn.t == 50 and self.raises:
            raise ArithmeticError("in round", int(turn.t))
        if turn.t == 50:
            out[0] = np.nan


class Faulty(CompiledAgent):
    def __init__(self, raises):
        self.raises = raises

    def initial_state(self, seat):
        return FaultyState(self.raises)


@pytest.mark.parametrize(("raises", "error"), [(True, ArithmeticError), (False, InvalidStrategyError)])
def test_errors_reach_the_caller(raises, error, fused, monkeypatch):
    monkeypatch.setattr(fusion, "BREAK_EVEN", 0)
    with pytest.raises(error, match=r"in round\D*50"):
        play("biased_rps", [Faulty(raises), "uniform"], 100)
    assert fused == [True]
