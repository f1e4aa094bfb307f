"""Mistakes in a user's compiled agent raise, and never change a number."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from fair_envs import Seat, play
from fair_envs.agents.parts import ConvergenceError, FixedStep, Leader, Sum, newton
from fair_envs.kit import CompiledAgent, add_at, copy, fill, zeros
from fair_envs.opponents import Fixed


def agent_of(state, **traits):
    return type("Mine", (CompiledAgent,), {"initial_state": lambda self, seat: state(), **traits})()


class Uniformly(NamedTuple):
    mistake: tuple

    def strategy(self, turn, out):
        fill(out, 1 / len(out))

    def update(self, turn):
        self.mistake.make(turn)


class SetsAnEntry(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        self.table[0] += 1


class AddsInPlace(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        table = self.table
        table += 1


class AddsAt(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        add_at(self.table, 0.0, 1.0)


class Fills(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        self.table.fill(1.0)


class PassesItOn(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        fill(self.table, 1.0)


class EditsTheTurn(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        turn.payoffs[0] = 1.0


class AssignsAField(NamedTuple):
    table: np.ndarray

    def make(self, turn):
        self.table += turn.payoffs


def test_assigning_to_a_field_names_the_fix():
    agent = agent_of(lambda: Uniformly(AssignsAField(zeros(2))), needs=("payoffs",))
    with pytest.raises(TypeError, match=r"self\.table\[a\] \+= x"):
        play("prisoners_dilemma", [agent, "uniform"], 3)


@pytest.mark.parametrize("mistake", [SetsAnEntry, AddsInPlace, AddsAt, Fills, PassesItOn, EditsTheTurn])
def test_runs_cannot_write_to_what_they_share(mistake):
    agent = agent_of(lambda: Uniformly(mistake(np.zeros(1))), needs=("payoffs",))
    with pytest.raises((TypeError, ValueError), match="per_run"):
        play("pennies", [agent, "uniform"], 3, runs=2)


class OneTooFar(NamedTuple):
    own: np.ndarray

    def make(self, turn):
        self.own[len(self.own)] = 1.0


class OneTooFarInOurKernel(NamedTuple):
    own: np.ndarray

    def make(self, turn):
        copy(turn.strategy, self.own)


@pytest.mark.parametrize("mistake", [OneTooFar, OneTooFarInOurKernel])
def test_indices_are_checked_by_default(mistake, monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    monkeypatch.setattr("numba.core.config.BOUNDSCHECK", None)
    with pytest.raises(IndexError):
        play("pennies", [agent_of(lambda: Uniformly(mistake(zeros(3)))), "uniform"], 3)


class Branching(NamedTuple):
    last: np.ndarray

    def strategy(self, turn, out):
        out[0] = math.exp(-self.last[0]) if self.last[0] > 0.5 else 0.5
        out[1] = 1 - out[0]


@pytest.mark.parametrize("runs", [1, 4])
def test_a_false_vectorised_flag_is_one_short_error_at_any_run_count(runs):
    with pytest.raises(TypeError, match=r"`vectorised = True`.*test_users_kernels.py, line") as caught:
        play("pennies", [agent_of(lambda: Branching(zeros(1)), vectorised=True), "uniform"], 3, runs)
    assert len(str(caught.value)) < 400 and caught.value.__context__ is None


class Echoing(NamedTuple):
    seen: np.ndarray

    def strategy(self, turn, out):
        copy(turn.current_strategies[0], out)

    def update(self, turn):
        self.seen[0] = turn.submitted_actions[0]


class Saving(NamedTuple):
    total: np.ndarray

    def make(self, turn):
        self.total[0] += turn.earned


def test_every_field_that_is_admitted_compiles():
    saver = agent_of(lambda: Uniformly(Saving(zeros(1))), needs=("earned",))
    result = play("spam", [saver, "zipf"], 20, keep=("trace", "learners"))
    paid = result.trace.query("seat == 0")["earned"].sum()
    assert paid != 0 and result.learners[0][0].state.mistake.total[0] == pytest.approx(paid)
    echo = agent_of(lambda: Echoing(zeros(1)), needs=("current_strategies", "submitted_actions"), informed=True)
    assert play("pennies", [Fixed([0.25, 0.75]), echo], 2).strategies[1][0, -1].tolist() == [0.25, 0.75]


class Cycling(NamedTuple):
    def choose(self, eta, s, x):
        x[0], x[1] = newton(self, 1.0, eta, s, 0.0, x)[0], 0.0

    def refine(self, root, eta, s, top, x):
        return -root, 1.0, 1e-12, 0.0


def test_a_solver_that_does_not_converge_says_so():
    agent = agent_of(lambda: Leader(Sum(zeros(2)), FixedStep(1.0), Cycling()), needs=("payoffs",))
    with pytest.raises(ConvergenceError):
        play("pennies", [agent, "uniform"], 1)


def test_too_large_a_state_is_refused_before_it_is_allocated():
    agent = agent_of(lambda: Uniformly(Saving(zeros(10**6, 10**6))), needs=("earned",))
    with pytest.raises(ValueError, match="limit is 1 GiB"):
        agent.learner(Seat(actions=2))
