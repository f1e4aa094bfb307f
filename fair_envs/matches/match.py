"""A match: a game's rules and its players, wired into one round and given memory for some runs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.engine.memory import Memory, stream, zeros
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.engine.numerics import Numbers, copy, kernel, uniform
from fair_envs.engine.routine import Call, Host, Routine, Step, draws_nothing, slots_in
from fair_envs.games.game import Game, Request, Rules, stacked_tables
from fair_envs.kit.agent import Agent
from fair_envs.seats.admission import CannotPlayError, admit, secrets_in
from fair_envs.seats.fields import FORESIGHT
from fair_envs.seats.observation import fields_read
from fair_envs.seats.port import Port, tick
from fair_envs.seats.seat import Seat


def check_seating(game: Game, players: Sequence[Agent], horizon: int, metrics: Iterable[str] = ()) -> None:
    """Raise unless these players can play `game` for `horizon` rounds."""
    if len(players) != len(game.shape):
        raise ValueError(f"{game} has {len(game.shape)} seats, so it needs as many players, not {len(players)}")
    if game.max_rounds is not None and horizon > game.max_rounds:
        rows = game.max_rounds
        raise ValueError(f"{horizon:,} rounds were asked for, but the data of {game} has {rows:,} rows: no row {rows}")
    for metric in metrics:
        checks.one_of("optional metric", metric, game.optional_metrics)
    for index, player in enumerate(players):
        admit(player, game, game.seat(index, horizon), secrets_in(game, index))
    if sum(map(looks_ahead, players)) > 1:
        raise CannotPlayError("two players each wait to see the other's strategy; at most one seat can respond")


def looks_ahead(player: Agent) -> bool:
    return not FORESIGHT.isdisjoint(player.needs)


class Round:
    """The steps of one round: `opening`, which ticks the clock and sets the context, then `moves`.

    `also` names fields that will be read from every port, beyond what its player needs.
    """

    def __init__(
        self,
        game: Game,
        players: Sequence[Agent],
        horizon: int,
        metrics: Iterable[str] = (),
        varied: bool = False,
        also: Iterable[str] = (),
    ) -> None:
        needs = tuple(_fields_read(player, game.seat(i, horizon)).union(also) for i, player in enumerate(players))
        self.rules = rules = game.rules(Request(horizon, needs, frozenset(metrics), varied))
        self.ports = ports = rules.ports
        telling = [step for port, own in zip(ports, needs, strict=True) for step in _tell_of_others(port, ports, own)]
        self.wirings = [player.wire(port) for player, port in zip(players, ports, strict=True)]
        self.beginning = [step for wiring in self.wirings for step in wiring.beginning]
        self.opening: list[Step] = [Call(tick, rules.clock), *rules.opening]
        self.moves: list[Step] = []
        for is_late in (False, True):
            seats = [index for index, player in enumerate(players) if looks_ahead(player) == is_late]
            for index in seats:
                self.moves += rules.foresight(index) if "current_payoffs" in needs[index] else []
                self.moves += self.wirings[index].strategy
            self.moves += [ports[index].commit(rules.sampled) for index in seats if not self.wirings[index].submits]
        self.moves += rules.settling + telling
        # Compiled learners first, so that they join the rules in one compiled stretch.
        for wiring in sorted(self.wirings, key=lambda wiring: wiring.host is not None):
            self.moves += wiring.update
        self.is_compiled = not any(isinstance(step, Host) for step in self.opening + self.moves)
        self.vectorised = self.is_compiled and rules.vectorised and all(wiring.vectorised for wiring in self.wirings)

    @property
    def is_deterministic(self) -> bool:
        """Whether all runs of one game are sure to be the same."""
        loads_no_data = type(self.rules).prepare is Rules.prepare
        return loads_no_data and draws_nothing([*self.beginning, *self.opening, *self.moves])

    def bytes_a_run(self) -> int:
        return sum(block.initial.nbytes for block in {slot.block for slot in slots_in(self.opening + self.moves)})

    def fills_lanes(self, runs: int) -> bool:
        """Whether one group of lanes is quicker than this many single runs. Large games vectorise either way."""
        return self.vectorised and runs >= (4 if max(self.rules.game.shape) <= 16 else 12)


def _fields_read(player: Agent, seat: Seat) -> frozenset[str]:
    needs = fields_read(player, seat)
    return needs | (seat.reveals or frozenset()) if player.is_plain() else needs


def _tell_of_others(port: Port, ports: Sequence[Port], needs: frozenset[str]) -> list[Step]:
    """Give an informed seat the secrets that every game has, by the returned steps where it takes any."""
    if "current_strategies" in needs:
        port.current_strategies = tuple(other.strategy for other in ports if other is not port)
    if "submitted_actions" not in needs:
        return []
    others = [other for other in ports if other is not port]
    return [Call(copy, other.submitted, port.submitted_actions[index]) for index, other in enumerate(others)]


class Match:
    """Memory for `runs` runs of a round, with room for the slots of `extra` steps too."""

    def __init__(self, round_: Round, runs: int, extra: Any = (), redraws: bool = False) -> None:
        self.round, self.rules, self.runs = round_, round_.rules, runs
        self.games: Sequence[Game] = [self.rules.game] * runs
        self._uniforms = zeros(self.rules.game.draws()) if redraws else None
        dealing = [Call(_fill_uniform, stream("random game"), self._uniforms)] if redraws else []
        self._own = [(seat, *pair) for seat, wiring in enumerate(round_.wirings) for pair in wiring.measures.items()]
        self._watched = [*self.rules.ledger.values(), *(port.played for port in round_.ports)]
        self._watched += [slot for _, _, slot in self._own]
        steps = [round_.beginning, round_.opening, round_.moves, self.rules.summary, dealing, self._watched, extra]
        self.memory = Memory(slots_in(steps), runs, WIDTH if round_.fills_lanes(runs) else 1)
        self._deal, self._summarise = Routine(self.memory, dealing), Routine(self.memory, self.rules.summary)
        self._begin = Routine(self.memory, round_.beginning)
        spans = [self.memory.columns(slot) for slot in self._watched]
        self._columns = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        self._ends = np.cumsum([span.stop - span.start for span in spans]).tolist()

    def start(self, seeds: Any, numbers: Any, games: Sequence[Game] | None = None) -> None:
        """Begin each run afresh from its seed and number, in its own game if the games are varied."""
        self.memory.keys[:, 0], self.memory.keys[:, 1] = seeds, numbers
        self.memory.restart()
        if self._uniforms is not None:
            self._deal.once()
            uniforms = self.memory.read(self._uniforms)
            self.games = _DrawnGames(self.rules.game, uniforms)
            self._lay(self.rules.game.drawn_tables(uniforms))
        elif games is not None:
            self.games = games
            self._lay(stacked_tables(games))
        self._begin.once()
        for wiring in self.round.wirings:
            if wiring.host:
                wiring.host.start(self.memory, range(self.runs), self.games)

    def _lay(self, tables: dict[str, Numbers]) -> None:
        for name, slot in self.rules.tables.items():
            if slot in self.memory:
                self.memory.write(slot, tables[name])

    def finish(self) -> list[dict[int, Any]]:
        """End the runs of every player in Python, and give each seat's learners by run."""
        return [wiring.host.finish(range(self.runs)) if wiring.host else {} for wiring in self.round.wirings]

    def snapshot(self) -> Numbers:
        """What `measure` needs to know of this moment."""
        self._summarise.once()
        return self.memory.arena.take(self._columns, axis=1)

    def measure(self, snapshots: Sequence[Numbers], rounds: Any) -> tuple[dict[str, Numbers], list[Numbers]]:
        """The metrics and details, and each seat's strategies, from snapshots taken after these rounds."""
        words = np.stack(snapshots, axis=1)
        spans = zip(self._watched, [0, *self._ends], self._ends, strict=False)
        values = [self.memory.by_run(slot, words[..., start:end]) for slot, start, end in spans]
        ledger = dict(zip(self.rules.ledger, values, strict=False))
        measures, seats = self.rules.measure(ledger, np.maximum(rounds, 1.0)), len(self.round.ports)
        for (seat, name, _), own in zip(self._own, values[len(ledger) + seats :], strict=True):
            measures.setdefault(name, np.full((*own.shape[:2], seats), np.nan))[..., seat] = own[..., 0]
        return measures, values[len(ledger) : len(ledger) + seats]


class _DrawnGames(Sequence[Game]):
    """Each run's random game, made only when somebody asks for it."""

    def __init__(self, template: Game, uniforms: Numbers) -> None:
        self._template, self._uniforms = template, uniforms
        self._made: dict[int, Game] = {}

    def __len__(self) -> int:
        return len(self._uniforms)

    def __getitem__(self, run: Any) -> Any:
        if run not in self._made:
            self._made[run] = self._template.drawn(self._uniforms[run])
        return self._made[run]


@kernel
def _fill_uniform(random: Numbers, out: Numbers) -> None:
    for index in range(len(out)):
        out[index] = uniform(random)
