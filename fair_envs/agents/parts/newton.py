"""Newton's iteration, for a regulariser whose maximiser has one unknown number."""

from typing import Any

from fair_envs.kit import Numbers, any_run, kernel, where

_MOST_STEPS = 50
_ROUNDING = 1e4  # how far over what is allowed rounding alone can hold a miss


class ConvergenceError(ArithmeticError):
    """A learner could not solve for its strategy."""


@kernel
def newton(regulariser: Any, root: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[float, Any]:
    """Repeat `regulariser.refine(root, eta, s, top, x)` until it settles. Gives the root and the last findings.

    `refine` gives the next root, the size of its miss, the size that is allowed, and its findings. A run that has
    settled keeps its root, so that it has the same bits whatever runs are beside it.
    """
    steps = 0
    while True:
        following, miss, allowed, findings = regulariser.refine(root, eta, s, top, x)
        if not any_run(miss > allowed):
            return root, findings
        root, steps = where(miss > allowed, following, root), steps + 1
        if steps == _MOST_STEPS:
            if any_run(miss > _ROUNDING * allowed):
                raise ConvergenceError("Newton's method did not converge on a learner's strategy; try a smaller eta")
            return root, findings
