"""Steps that record what `play` keeps on request: each round's actions, and the joint play."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.engine.memory import Memory, zeros
from fair_envs.engine.numerics import Numbers, kernel, outer
from fair_envs.engine.routine import Call, Rows, Step
from fair_envs.matches.match import Round
from fair_envs.seats.fields import FEEDBACK, FIELDS

if TYPE_CHECKING:
    import pandas as pd

#: The others' actions have rows of their own.
TRACED = ("submitted", *(name for name in FIELDS if name in {*FEEDBACK, "groups"} - {"t", "opponent_actions"}))
_TRACED_FIELDS = FIELDS | {"submitted": FIELDS["action"]}


@kernel
def _log_round(t: float, raw: Numbers, rows: Numbers) -> None:
    for run in range(raw.shape[1]):
        for entry in range(raw.shape[0]):
            rows[run, int(t) - 1, entry] = raw[entry, run]


@kernel
def _add(source: Numbers, out: Numbers) -> None:
    for index in range(len(out)):
        out[index] += source[index]


def traced_fields(seat: Any) -> dict[str, int]:
    """The columns that a seat has in a trace, and how many numbers each holds."""
    shown = {"submitted", "earned", *seat.reveals}
    return {name: _TRACED_FIELDS[name].length(seat) for name in TRACED if name in shown}


class Trace:
    """Every seat's action and feedback in every round."""

    def __init__(self, round_: Round, runs: int) -> None:
        self._runs, self._rounds = runs, round_.rules.request.horizon
        self._logs: list[dict[str, Rows]] = []
        self.steps: list[Step] = []
        for port in round_.ports:
            logs = {name: Rows.zeros(runs, self._rounds, size) for name, size in traced_fields(port.seat).items()}
            self.steps += [Call(_log_round, port.clock.value, getattr(port, n).raw, log) for n, log in logs.items()]
            self._logs.append(logs)

    def frame(self, numbers: list[int]) -> "pd.DataFrame":
        """A row for each run, round and seat. A vector gives a column for each entry."""
        import pandas as pd

        frames = []
        for seat, logs in enumerate(self._logs):
            rounds = np.tile(np.arange(1, self._rounds + 1), self._runs)
            columns: dict[str, Any] = {"run": np.repeat(numbers, self._rounds), "round": rounds, "seat": seat}
            for name, log in logs.items():
                values = log.array[: self._runs].reshape(len(rounds), -1)
                field = _TRACED_FIELDS[name]
                values = values.astype(np.int64) if field.choices or name == "groups" else values
                names = [f"{name}_{i}" for i in range(values.shape[1])] if field.size else [name]
                columns |= zip(names, values.T, strict=True)
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames)


class JointPlay:
    """The product of the seats' strategies, floor included, averaged over rounds."""

    def __init__(self, round_: Round) -> None:
        self._shape, self._rounds = round_.rules.game.shape, round_.rules.request.horizon
        self._total, product = zeros(math.prod(self._shape)), round_.ports[0].played
        self.steps: list[Step] = []
        for port in round_.ports[1:]:
            product, earlier = zeros(len(product) * len(port.played)), product
            self.steps.append(Call(outer, earlier, port.played, product))
        self.steps.append(Call(_add, product, self._total))

    def mean(self, memory: Memory) -> Numbers:
        return memory.read(self._total).reshape(-1, *self._shape) / self._rounds
