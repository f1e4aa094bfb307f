"""`check_agent`: the contract that every agent, ours or a user's, must keep."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.native.lanes import WIDTH
from fair_envs.envs.single import GameEnv
from fair_envs.games.family import family_of
from fair_envs.games.game import Game
from fair_envs.games.loading import default_games, load_game
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.matches.play import play
from fair_envs.opponents.scripted import Uniform
from fair_envs.results.result import Result
from fair_envs.results.statistics import half_width
from fair_envs.seats.admission import refusal, secrets_in
from fair_envs.seats.fields import ALWAYS, FEEDBACK, HiddenFeedbackError, revealed
from fair_envs.seats.naming import label
from fair_envs.seats.port import Port, Wiring

_BATCH = 7  # runs; unlike any default game's action count, so that swapped axes show


class ContractError(AssertionError):
    """An agent broke the contract. The message says which part, and in which seat."""


class Passed(list[tuple[Game, int]]):
    """The games and seats in which an agent kept the contract."""

    def __init__(self, name: str, places: Iterable[tuple[Game, int]]) -> None:
        super().__init__(places)
        self._name = name

    def __repr__(self) -> str:
        seats, games = len(self), len({id(game) for game, _ in self})
        return f"{self._name} passed, in {seats} seat{'s' * (seats != 1)} of {games} game{'s' * (games != 1)}"


class _Trial(NamedTuple):
    agent: Agent
    game: Game
    seat: int
    rounds: int

    def play(self, agent: Agent | None = None, **options: Any) -> Result:
        players = [agent or self.agent if index == self.seat else Uniform() for index in range(len(self.game.shape))]
        return play(self.game, players, self.rounds, progress=False, **options)

    def env(self, seat: int, opponent: Any, actions: str = "mixed", **options: Any) -> Any:
        options |= {"family": family_of(self.game), "horizon": self.rounds}
        return GameEnv(self.game, seat=seat, opponent=opponent, actions=actions, **options)


def check_agent(agent: Any, games: Iterable[Any] | None = None, rounds: int = 200) -> Passed:
    """Try `agent` in every seat that it accepts, and raise ContractError at the first promise that it breaks.

    Args:
        agent: An agent, its class or its registered name.
        games: Games or their names. By default each family's default game, and some with awkward shapes.
        rounds: The length of each trial.

    Returns:
        A list of the games and seats in which the agent was tried, which prints as one line.
    """
    agent = as_agent(agent)
    awkward = [*(load_game("random_matrix", rows=rows, columns=5) for rows in (1, 2)), load_game("prisoners_dilemma")]
    chosen = [*default_games(), *awkward] if games is None else [load_game(game) for game in games]
    reasons = [
        (game, seat, refusal(agent, game.seat(seat, rounds), secrets_in(game, seat)))
        for game in chosen
        for seat in range(len(game.shape))
    ]
    places = [(game, seat) for game, seat, reason in reasons if reason is None]
    if not places:
        raise ContractError(f"{agent!r} accepts no seat; in {reasons[0][0]}, {reasons[0][2]}")
    for game, seat in places:
        for check in _CHECKS:
            try:
                complaint = check(_Trial(agent, game, seat, rounds))
            except Exception as error:
                raise ContractError(f"{agent!r} failed in seat {seat} of {game}: {error!r}") from error
            if complaint:
                raise ContractError(f"{agent!r} in seat {seat} of {game} {complaint}")
    return Passed(label(agent), places)


def _same(first: Result, second: Result, seat: int, run: int = 0) -> bool:
    """Whether the first's runs end as the second's do from `run` on."""
    pairs = (first.regret, second.regret), (first.strategies[seat], second.strategies[seat])
    return all(np.array_equal(one[:, -1], other[run:, -1]) for one, other in pairs)


def _hears_its_feedback(trial: _Trial) -> str | None:
    unread = [need for need in trial.agent.needs if need in FEEDBACK]
    if unread and not trial.agent.has_update() and type(trial.agent).wire is Agent.wire:
        return f"needs {unread[0]!r}, but has no method `update` to receive it"
    return None


def _repeats(trial: _Trial) -> str | None:
    runs = _BATCH if trial.agent.is_batched else 1
    if not _same(trial.play(runs=runs), trial.play(runs=runs, checkpoints=[min(7, trial.rounds)]), trial.seat):
        return "plays differently given the same seed: draw from seat.rng alone, and keep state on self, set in start"
    return None


def _ignores_other_runs(trial: _Trial) -> str | None:
    if trial.agent.is_batched:  # its generator is the whole batch's
        return None
    last = 1 if trial.agent.is_plain() else WIDTH - 1
    if not _same(trial.play(first_run=last), trial.play(runs=last + 1), trial.seat, last):
        return "plays a run differently alone and among others: share no state, and freeze lanes that have converged"
    return None


def _shown_only_its_needs(agent: Agent) -> Agent:
    def wire(self: Agent, port: Port) -> Wiring:
        port.shown = ALWAYS.union(self.needs_in(port.seat))
        return type(agent).wire(self, port)

    strict = copy.copy(agent)
    strict.__class__ = type(type(agent).__name__, (type(agent),), {"wire": wire})
    return strict


def _declares_its_needs(trial: _Trial) -> str | None:
    try:
        trial.play(_shown_only_its_needs(trial.agent))
    except HiddenFeedbackError as error:
        return f"reads {error.name!r} from the feedback, which its `needs` does not list"
    return None


def _acts_as_a_policy(trial: _Trial) -> str | None:
    if trial.agent.informed:
        return None
    opponent = Uniform() if len(trial.game.shape) > 1 else None
    asks = "opponent_actions" in set(trial.agent.needs) - revealed(trial.game.seat(trial.seat))
    env = trial.env(trial.seat, opponent, "discrete" if trial.agent.draws_own_action else "mixed", memory=int(asks))
    policy, (observation, _) = trial.agent.policy(env, seed=0), env.reset(seed=0)
    try:
        for _ in range(trial.rounds):
            observation = env.step(policy.predict(observation)[0])[0]
    finally:
        policy.close()
    return None


def _survives_a_copy(trial: _Trial) -> str | None:
    others = [index for index in range(len(trial.game.shape)) if index != trial.seat]
    if not others:
        return None
    seats = [index for index in range(len(trial.game.shape)) if index != others[0]]
    env = trial.env(others[0], [trial.agent if index == trial.seat else Uniform() for index in seats])
    action = np.arange(1, trial.game.shape[others[0]] + 1)
    env.reset(seed=0)
    for _ in range(trial.rounds // 2):
        env.step(action)
    try:
        twin = copy.deepcopy(env)
    except Exception as error:
        return f"cannot be copied between rounds; in `update`, drop such things as a tensor with a graph: {error!r}"
    endings = [[each.step(action)[1:] for _ in range(trial.rounds - trial.rounds // 2)] for each in (env, twin)]
    return None if endings[0] == endings[1] else "plays on differently in a copy of an environment"


def _keeps_its_bound(trial: _Trial) -> str | None:
    if type(trial.agent).bound is Agent.bound:
        return None
    result = trial.play(runs=WIDTH)
    for metric in result.metrics:
        if bound := result.bound(metric, trial.seat):
            values = result.values(metric, trial.seat)
            measured = values.mean(axis=0) - 2 * half_width(values) if bound.in_expectation else values.max(axis=0)
            if (measured > bound.values + 1e-9 * trial.game.unit).any():
                return f"has more {metric} than its own `bound` allows"
    return None


_CHECKS: tuple[Callable[[_Trial], str | None], ...] = (
    _hears_its_feedback,
    _repeats,
    _ignores_other_runs,
    _declares_its_needs,
    _acts_as_a_policy,
    _survives_a_copy,
    _keeps_its_bound,
)
