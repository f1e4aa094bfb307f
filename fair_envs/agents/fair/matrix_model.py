"""What learners that estimate the whole matrix have in common: each cell's statistics, and a fair solver.

Everything is from the learner's own side. Its actions are the rows, and it maximises its own reward.
"""

from typing import NamedTuple

from fair_envs.kit import (
    GAUSSIAN_REACH,
    CompiledAgent,
    Numbers,
    Seat,
    Simplex,
    Turn,
    kernel,
    solve_game,
    workspace,
    zeros,
)


class MatrixModel(NamedTuple):
    seat: int
    alpha: float
    counts: Numbers
    sums: Numbers
    estimate: Numbers  # for the learner to fill before it solves
    simplex: Simplex  # whose `row` is the strategy from the last solve


def matrix_model(seat: Seat) -> MatrixModel:
    shape = seat.actions, seat.others[0]
    return MatrixModel(seat.index, seat.alpha, zeros(*shape), zeros(*shape), zeros(*shape), workspace(*shape, zeros))


@kernel
def record(model: MatrixModel, turn: Turn) -> tuple[int, int]:
    """Credit the reward to the executed cell, and give that cell."""
    cell = int(turn.action), int(turn.opponent_actions[0])
    model.counts[cell] += 1
    model.sums[cell] += turn.reward
    return cell


@kernel
def _mix_with_mean(matrix: Numbers, alpha: float) -> None:
    for j in range(matrix.shape[1]):
        mean = 0.0
        for i in range(matrix.shape[0]):
            mean += matrix[i, j]
        mean /= matrix.shape[0]
        for i in range(matrix.shape[0]):
            matrix[i, j] = (1 - alpha) * matrix[i, j] + alpha * mean


@kernel
def solve_fairly(model: MatrixModel) -> None:
    """Find the learner's strategy in the fair game of `estimate`, which is overwritten."""
    matrix, simplex = model.estimate, model.simplex
    if model.seat == 0:
        _mix_with_mean(matrix, model.alpha)
    else:
        _mix_with_mean(matrix.T, model.alpha)
    solve_game(matrix, simplex)


class MatrixLearner(CompiledAgent):
    """An agent that estimates the matrix of a two-player zero-sum game."""

    needs = ("action", "reward", "opponent_actions")

    def refusal(self, seat: Seat) -> str | None:
        if seat.family not in (None, "fair_zero_sum") or len(seat.shape) != 2 or seat.payoff_range != (0, 1):
            return "it plays only fair zero-sum games, which have two seats"
        return None

    @staticmethod
    def noise_is_tame(seat: Seat) -> bool:
        """Whether Hoeffding's inequality holds as it does in [0, 1], which for Gaussian noise needs sigma <= 1/2."""
        return seat.noise_reach <= GAUSSIAN_REACH / 2
