"""Checking a whole experiment and expanding it into cells, before anything is played."""

import contextlib
import dataclasses
import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fair_envs import checks
from fair_envs.experiments.entries import Entry, Listing, Seats
from fair_envs.experiments.fingerprint import Fingerprints
from fair_envs.experiments.spec import Match, Spec, is_list, refused, validated
from fair_envs.games.family import family_of
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.matches.match import check_seating
from fair_envs.matches.play import play
from fair_envs.results.oracle import has_oracle, is_oracle
from fair_envs.seats.admission import CannotPlayError
from fair_envs.storage.cell import SELF, Cell

MAX_CELLS = 10**6


class Recipe(NamedTuple):
    """All that `play` is given for a cell, but for the runs."""

    game: Entry
    agent: Entry
    opponent: Entry
    horizon: int
    seed: int
    checkpoints: tuple[int, ...] | None
    metrics: tuple[str, ...]
    #: With a batched agent, a run depends on those beside it, and so on how many there are.
    batched_runs: int = 0

    @property
    def players(self) -> list[Agent]:
        return seated(self.game.things[0], self.agent.things[0], self.opponent.things)

    @property
    def key(self) -> str:
        digests = [entry.fingerprint.digest for entry in self[:3]]
        return hashlib.sha256(repr([digests, self[3:]]).encode()).hexdigest()[:32]


def seated(game: Game, agent: Agent, others: tuple[Agent, ...]) -> list[Agent]:
    """Each seat's player. One opponent fills every other seat, and with none the agent does."""
    return [agent, *(others if len(others) > 1 else (others or (agent,)) * (len(game.shape) - 1))]


def plan(spec: Spec, folder: Path = Path(), twins: bool = True) -> list[tuple[Cell, Recipe]]:
    """Every cell, with game files looked for in `folder`. Raises one ValueError that names each key at fault.

    With `twins`, an agent that learns from its pay under partial monitoring also plays under the other rewards.
    """
    return _Planner(spec, folder, twins).cells()


def plan_call(
    sweep: dict[str, Any], shared: dict[str, Any], twins: bool = True
) -> tuple[Spec, list[tuple[Cell, Recipe]]]:
    """The plan of one call from Python, whose errors name its arguments and not a file's keys."""
    try:
        asked = validated(shared | {"match": [sweep]})
        return asked, plan(asked, twins=twins)
    except ValueError as error:
        message = re.sub(r"(?m)^match\[0\](\.|: )", "", str(error))
        raise ValueError(re.sub(r"(?m)^game\b(?=[\[:])", "games", message)) from None


class _Wish(NamedTuple):
    recipe: Recipe
    runs: int
    place: str


class _Planner:
    def __init__(self, spec: Spec, folder: Path, twins: bool) -> None:
        self._twins = twins
        self._spec, self._folder, self._fingerprints = spec, folder, Fingerprints()
        self._problems: list[str] = []
        self._titled: dict[tuple[bool, str], Entry] = {}
        self._wishes: dict[tuple[Any, ...], _Wish] = {}
        self._scored: dict[tuple[Entry, Entry], str] = {}
        self._oracles: dict[tuple[bool, Entry], Entry] = {}
        self._nobody = Seats(None, folder).entries(self._fingerprints)
        self._size = 0

    @contextlib.contextmanager
    def _blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a user's constructor may raise anything
            expected = isinstance(error, ValueError | TypeError | OSError | ImportError)
            self._problems.append(f"{key}: {error if expected else repr(error)}")

    def cells(self) -> list[tuple[Cell, Recipe]]:
        for index, match in enumerate(self._spec.matches()):
            self._add(match, f"match[{index}].")
        planned = []
        for (game, *_), wish in self._wishes.items():
            if any(player.is_batched for player in wish.recipe.players):
                wish = wish._replace(recipe=wish.recipe._replace(batched_runs=wish.runs))
            with self._blaming(wish.place):
                planned.append((self._cell(game, wish), wish.recipe))
        if self._problems:
            raise refused(self._problems)
        return planned

    def _add(self, match: Match, place: str) -> None:
        listings = [self._listings(getattr(match, key) or [], place, key) for key in ("game", "agents", "opponents")]
        sizes = [sum(listing.size for listing in found.values()) or 1 for found in listings]
        self._size += sizes[0] * sizes[1] * sizes[2] * len(match.rounds or [1])
        checks.whole("the number of cells", self._size, most=MAX_CELLS)
        games, agents, opponents = (self._entries(found, index == 0) for index, found in enumerate(listings))
        for entry in games:
            game = entry.things[0]
            metrics = self._metrics(game, match, place)
            if not (match.rounds or game.max_rounds):
                self._problems.append(f"{place}rounds: this key is required, here or at the top")
                continue
            rivals = self._nobody if len(game.shape) == 1 else opponents if match.opponents else self._usual(game)
            for opponent in rivals:
                if match.metric and self._scored.setdefault((entry, opponent), match.metric) != match.metric:
                    self._problems.append(f"{place}metric: an earlier match scores this game and opponent otherwise")
                for agent, horizon in itertools.product(agents, sorted(match.rounds or [game.max_rounds])):
                    recipe = Recipe(entry, agent, opponent, horizon, self._spec.seed, self._before(horizon), metrics)
                    if not (self._twins and is_oracle(game, agent.things[0])):
                        self._wish(entry, _Wish(recipe, match.runs, place.rstrip(".")))
                    if self._twins and has_oracle(game, agent.things[0]):
                        oracle = recipe._replace(game=self._oracle(entry, True), agent=self._oracle(agent, False))
                        self._wish(entry, _Wish(oracle, match.runs, place.rstrip(".")))

    def _before(self, horizon: int) -> tuple[int, ...] | None:
        chosen = self._spec.checkpoints
        return None if chosen is None else tuple(sorted({point for point in chosen if point < horizon}))

    def _listings(self, items: list[Any], place: str, key: str) -> dict[str, Listing | Seats]:
        found: dict[str, Listing | Seats] = {}
        for index, item in enumerate(items):
            full = f"{place}{key}" + f"[{index}]" * (len(items) > 1 or key != "game")
            is_seats = key == "opponents" and (is_list(item) or (isinstance(item, str) and item == SELF))
            with self._blaming(full):
                found[full] = Seats(item, self._folder) if is_seats else Listing(item, key == "game", self._folder)
        return found

    def _entries(self, listings: dict[str, Listing | Seats], are_games: bool) -> list[Entry]:
        entries: list[Entry] = []
        for key, listing in listings.items():
            with self._blaming(key):
                entries += [self._distinct(entry, are_games) for entry in listing.entries(self._fingerprints)]
        return entries

    def _distinct(self, entry: Entry, is_game: bool) -> Entry:
        """The one entry of this title. Different things with one title are numbered apart."""
        label, count = entry.side.label, 1
        while True:
            holder = self._titled.setdefault((is_game, entry.side.title), entry)
            if holder.fingerprint.digest == entry.fingerprint.digest:
                return holder
            count += 1
            entry.side = entry.side._replace(label=f"{label} #{count}")

    def _usual(self, game: Game) -> list[Entry]:
        """The opponent that the family's environment has by default."""
        opponent = as_agent(family_of(game).opponent)
        return [self._distinct(Listing(opponent, False, self._folder).entries(self._fingerprints)[0], False)]

    def _oracle(self, entry: Entry, is_game: bool) -> Entry:
        if (is_game, entry) not in self._oracles:
            if is_game:
                game = entry.things[0].replace(reward="true")
                made = Entry(entry.side, (game,), self._fingerprints.of(game))
            else:
                made = dataclasses.replace(entry, side=entry.side._replace(is_oracle=True))
            self._oracles[is_game, entry] = made
        return self._oracles[is_game, entry]

    def _metrics(self, game: Game, match: Match, place: str) -> tuple[str, ...]:
        """The optional metrics that this game must compute."""
        optional = game.optional_metrics
        if match.metric not in (None, "regret") or match.metrics:
            known = play(game, "uniform", 1, metrics=optional).metrics
            for key, names in (("metric", [match.metric or "regret"]), ("metrics", match.metrics)):
                for name in names:
                    with self._blaming(place + key):
                        checks.one_of(f"metric of {game.family} games:", name, known)
        return tuple(name for name in sorted(optional) if name in (match.metric, *match.metrics))

    def _wish(self, game: Entry, wish: _Wish) -> None:
        """Ask for a cell. One that is asked for twice gets the most that either wants."""
        identity = game, wish.recipe.agent, wish.recipe.opponent, wish.recipe.horizon
        if earlier := self._wishes.get(identity):
            metrics = tuple(sorted({*earlier.recipe.metrics, *wish.recipe.metrics}))
            wish = _Wish(wish.recipe._replace(metrics=metrics), max(earlier.runs, wish.runs), wish.place)
        self._wishes[identity] = wish

    def _cell(self, entry: Entry, wish: _Wish) -> Cell:
        recipe, game = wish.recipe, wish.recipe.game.things[0]
        metric = self._scored.get(
            (entry, recipe.opponent), "regret" if recipe.opponent.things else game.self_play_metric
        )
        measure = game.regret_name if metric == "regret" else metric.replace("_", " ")
        sides = entry.side, recipe.agent.side, recipe.opponent.side
        cell = Cell(*sides, recipe.horizon, wish.runs, metric, measure, game.family, str(game), recipe.key)
        try:
            check_seating(game, recipe.players, recipe.horizon)
        except CannotPlayError as error:
            return cell._replace(status="unsupported", reason=error.reason)
        return cell
