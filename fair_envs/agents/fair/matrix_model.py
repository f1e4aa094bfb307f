"""What learners that estimate the whole matrix have in common: each cell's statistics, and a fair solver.

Everything is from the learner's own side. Its actions are the rows, and it maximises its own reward. Statistics are
kept in lanes, and only a run whose solve is due leaves them, so that the rest of a match stays vectorised.
"""

import dataclasses
import math
from typing import Any, NamedTuple, Self

from fair_envs.kit import (
    GAUSSIAN_REACH,
    SMALL_GAME,
    Call,
    CompiledAgent,
    Floor,
    Numbers,
    Port,
    Seat,
    Simplex,
    Turn,
    Wiring,
    add_at,
    common,
    kernel,
    per_run,
    solve_game,
    workspace,
    zeros,
)


@kernel
def record(counts: Numbers, sums: Numbers, turn: Turn) -> float:
    """Credit the reward to the executed cell, and give that cell's flat index."""
    cell = turn.action * counts.shape[1] + turn.opponent_actions[0]
    add_at(counts, cell, 1.0)
    add_at(sums, cell, turn.reward)
    return cell


class MatrixModel(NamedTuple):
    counts: Numbers
    sums: Numbers
    plan: Numbers  # the strategy from the last solve
    due: Numbers  # the round of the next


def matrix_model(seat: Seat, first_solve: int) -> MatrixModel:
    shape = seat.actions, seat.others[0]
    return MatrixModel(zeros(*shape), zeros(*shape), zeros(seat.actions), per_run(first_solve))


class FairSolver(NamedTuple):
    """Room, which the runs of a group share, to solve one run's estimate under both seats' floors."""

    own: Floor
    other: Floor
    cells: Numbers
    matrix: Numbers  # the same memory
    simplex: Simplex

    def solve(self) -> None:
        """Find `simplex.row`, the learner's strategy in the fair game of `cells`, which are overwritten."""
        for cell in range(len(self.cells)):
            self.cells[cell] = min(1.0, max(0.0, self.cells[cell]))
        _mix_with_floor(self.matrix, self.own)
        _mix_with_floor(self.matrix.T, self.other)
        solve_game(self.matrix, self.simplex)


def fair_solver(seat: Seat, slot: Any = common) -> FairSolver:
    """A solver whose arrays are made by `slot(*shape)`."""
    shape, floors = (seat.actions, seat.others[0]), (seat.floor_of(seat.index), seat.floor_of(1 - seat.index))
    cells = slot(math.prod(shape))
    return FairSolver(*floors, cells, cells.reshape(*shape), workspace(*shape, slot))


@kernel
def _mix_with_floor(matrix: Numbers, floor: Floor) -> None:
    if floor.share == 0:
        return
    for j in range(matrix.shape[1]):
        mean = mass = 0.0
        for i in range(matrix.shape[0]):
            mean += floor.weights[i] * matrix[i, j]
            mass += floor.weights[i]
        mean /= mass
        for i in range(matrix.shape[0]):
            matrix[i, j] = (1 - floor.share) * matrix[i, j] + floor.share * mean


@kernel
def _have_seen_the_same(raw: MatrixModel, run: int, other: int) -> bool:
    for cell in range(len(raw.counts)):
        if raw.counts[cell, run] != raw.counts[cell, other] or raw.sums[cell, run] != raw.sums[cell, other]:
            return False
    return True


@kernel
def _replan(t: float, raw: MatrixModel, estimator: Any, solver: FairSolver) -> None:
    """Solve for each run that is due. The model's arrays are shaped (entries, runs)."""
    solved = -1
    for run in range(raw.due.shape[1]):
        if t >= raw.due[0, run]:
            raw.due[0, run] = estimator.estimate(t, raw.counts, raw.sums, run, solver.cells)
            if solved < 0 or not _have_seen_the_same(raw, run, solved):  # spare lanes repeat the last run
                solver.solve()
                solved = run
            for a in range(len(raw.plan)):
                raw.plan[a, run] = solver.simplex.row[a]


class MatrixLearner(CompiledAgent):
    """An agent that estimates the matrix of a two-player zero-sum game."""

    needs = ("action", "reward", "opponent_actions")

    def refusal(self, seat: Seat) -> str | None:
        if seat.family not in (None, "fair_zero_sum") or len(seat.shape) != 2:
            return "it assumes a zero-sum game with two seats"
        if tuple(seat.payoff_range) != (0, 1):
            return "it takes rewards from 0 to 1, so map yours onto that range"
        return None

    @staticmethod
    def noise_is_tame(seat: Seat) -> bool:
        """Whether Hoeffding's inequality holds as it does in [0, 1], which for Gaussian noise needs sigma <= 1/2."""
        return seat.noise_reach <= GAUSSIAN_REACH / 2


class SolvingLearner(MatrixLearner):
    """One whose state has a MatrixModel, `model`, and whose plan is the fair equilibrium of an estimate."""

    vectorised = True
    state_version = 2

    def estimator(self, state: Any) -> Any:
        """A NamedTuple whose `estimate(t, counts, sums, run, out)` fills the cells and says when to solve next."""
        raise NotImplementedError

    def kernels(self, port: Port) -> Wiring:
        wiring = super().kernels(port)
        raw = MatrixModel(*(slot.raw for slot in wiring.state.model))
        replan = Call(_replan, port.clock.value, raw, self.estimator(wiring.state), fair_solver(port.seat))
        is_small = math.prod(port.seat.shape) <= SMALL_GAME  # in a large game the solves are all the work
        return dataclasses.replace(
            wiring, strategy=[replan, *wiring.strategy], vectorised=wiring.vectorised and is_small
        )

    def due_in_version_1(self, saved: dict[str, Any], seat: Seat) -> Numbers:
        """The round of the next solve, taken out of a state saved at version 1."""
        raise NotImplementedError

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """Version 1 also held the solver's scratch."""
        scratch = "state.model.estimate", "state.model.simplex"
        state = {name: values for name, values in saved.items() if not name.startswith(scratch)}
        due = self.due_in_version_1(state, seat)
        return self, state | {"state.model.plan": saved["state.model.simplex.row"], "state.model.due": due}
