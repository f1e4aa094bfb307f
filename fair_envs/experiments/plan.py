"""Checking a whole experiment and expanding it into cells, before anything is played."""

import dataclasses
import functools
import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fair_envs import checks
from fair_envs.experiments.fingerprint import Fingerprints
from fair_envs.experiments.ingredients import Ingredient, Listing, Seats
from fair_envs.experiments.spec import MAX_CELLS, Spec, Sweep, is_list, refused, validated
from fair_envs.games.family import family_of
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.matches.match import check_seating
from fair_envs.matches.play import play
from fair_envs.matches.policy_regret import POLICY_REGRET
from fair_envs.results.metrics import averageable, ranked_by, spoken
from fair_envs.results.oracle import has_oracle, is_oracle
from fair_envs.seats.admission import CannotPlayError
from fair_envs.storage.cell import SELF, Cell, Variant

EXPLORING = " (exploring reward)"


class Recipe(NamedTuple):
    """All that `play` is given for a cell, but for the runs."""

    game: Ingredient
    agent: Ingredient
    opponent: Ingredient
    horizon: int
    seed: int
    checkpoints: tuple[int, ...] | None
    metrics: tuple[str, ...]
    #: With a batched agent, a run depends on those beside it, and so on how many there are.
    batched_runs: int = 0
    #: The number that `play` gives the cell's run 0. The benchmark sets it, so that no two games share their draws.
    first_run: int = 0

    @property
    def players(self) -> list[Agent]:
        return seated(self.game.things[0], self.agent.things[0], self.opponent.things)

    @property
    def key(self) -> str:
        digests = "".join([ingredient.fingerprint.digest for ingredient in self[:3]])
        return hashlib.sha256(f"{digests}{self[3:]}".encode()).hexdigest()[:32]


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
        message = message.replace(", here or at the top", "; say how many rounds to play")
        raise ValueError(re.sub(r"(?m)^game\b(?=[\[:])", "games", message)) from None


def agents_in(item: Any) -> list[tuple[Variant, Agent]]:
    """The agents that one item of `compare`'s list stands for, one at each point of its sweep."""
    return [(each.variant, each.things[0]) for each in Listing(item, False).ingredients(Fingerprints())]


class _Asked(NamedTuple):
    """A cell, with the place in the file that asks for it."""

    recipe: Recipe
    runs: int
    place: str


class _Planner:
    def __init__(self, spec: Spec, folder: Path, twins: bool) -> None:
        self._twins = twins
        self._spec, self._folder, self._fingerprints = spec, folder, Fingerprints()
        self._problems: list[str] = []
        self._titled: dict[tuple[bool, str], Ingredient] = {}
        self._namesakes: dict[tuple[bool, str], dict[str, Ingredient]] = defaultdict(dict)
        self._known_metrics: dict[Hashable, list[str]] = {}
        self._refusals: dict[Hashable, str] = {}
        self._usual_opponents: dict[type, list[Ingredient]] = {}
        self._asked: dict[tuple[Any, ...], _Asked] = {}
        self._scored: dict[tuple[Ingredient, Ingredient], str] = {}
        self._made_twins: dict[tuple[Ingredient, str], Ingredient] = {}
        self._before = functools.cache(self._checkpoints_before)
        self._nobody = Seats(None, folder).ingredients(self._fingerprints)
        self._size = 0

    def _blame(self, key: str, error: Exception) -> None:
        """Note the error and go on. It may be of any kind, since users' constructors run."""
        expected = isinstance(error, ValueError | TypeError | OSError | ImportError)
        self._problems.append(f"{key}: {error if expected else repr(error)}")

    def cells(self) -> list[tuple[Cell, Recipe]]:
        for index, sweep in enumerate(self._spec.sweeps()):
            self._add(sweep, f"match[{index}].")
        for game, agent, opponent, _ in self._asked:
            # One reactive player changes the metric for all who are ranked together.
            others = (opponent.things or agent.things) if len(game.things[0].shape) > 1 else ()
            if (game, opponent) not in self._scored and ranked_by(game.things[0], others) == POLICY_REGRET:
                has_payoff = POLICY_REGRET in self._metrics_of(game)
                self._scored[game, opponent] = POLICY_REGRET if has_payoff else "regret"
        planned = []
        for (game, agent, opponent, _), asked in self._asked.items():
            if self._scored.get((game, opponent)) == POLICY_REGRET:
                metrics = tuple(sorted({*asked.recipe.metrics, POLICY_REGRET}))
                asked = asked._replace(recipe=asked.recipe._replace(metrics=metrics))
            if any(player.is_batched for player in agent.things + opponent.things):
                asked = asked._replace(recipe=asked.recipe._replace(batched_runs=asked.runs))
            try:
                planned.append((self._cell(game, asked), asked.recipe))
            except Exception as error:
                self._blame(asked.place, error)
        if self._problems:
            raise refused(self._problems)
        return planned

    def _add(self, sweep: Sweep, place: str) -> None:
        listings = [self._listings(getattr(sweep, key) or [], place, key) for key in ("game", "agents", "opponents")]
        sizes = [sum(listing.size for listing in found.values()) or 1 for found in listings]
        self._size += sizes[0] * sizes[1] * sizes[2] * len(sweep.rounds or [1])
        checks.whole("the number of cells", self._size, most=MAX_CELLS)
        games, agents, opponents = (self._ingredients(found, index == 0) for index, found in enumerate(listings))
        for ingredient in games:
            game = ingredient.things[0]
            metrics = self._metrics(ingredient, sweep, place)
            if not (sweep.rounds or game.max_rounds):
                self._problems.append(f"{place}rounds: this key is required, here or at the top")
                continue
            rivals = self._nobody if len(game.shape) == 1 else opponents if sweep.opponents else self._usual(game)
            for opponent in rivals:
                if sweep.metric and self._scored.setdefault((ingredient, opponent), sweep.metric) != sweep.metric:
                    self._problems.append(f"{place}metric: an earlier match scores this game and opponent otherwise")
                for agent, horizon in itertools.product(agents, sorted(sweep.rounds or [game.max_rounds])):
                    recipe = Recipe(
                        ingredient, agent, opponent, horizon, self._spec.seed, self._before(horizon), metrics
                    )
                    for each in self._with_twins(recipe):
                        self._ask(ingredient, _Asked(each, sweep.runs, place.rstrip(".")))

    def _with_twins(self, recipe: Recipe) -> Iterator[Recipe]:
        """The recipe, and for an agent that learns from its pay, those with the true and the exploring reward."""
        game, agent = recipe.game.things[0], recipe.agent.things[0]
        if not (self._twins and is_oracle(game, agent)):
            yield recipe
        if self._twins and has_oracle(game, agent):
            yield self._twin(recipe, "true", is_oracle=True)
            if game.reward == "estimated" and "reward" not in recipe.game.variant.swept:
                yield self._twin(recipe, "exploring", label=recipe.agent.variant.label + EXPLORING)

    def _twin(self, recipe: Recipe, reward: str, **renamed: Any) -> Recipe:
        game, agent, made = recipe.game, recipe.agent, self._made_twins
        if (game, reward) not in made:
            paying = game.things[0].replace(reward=reward)
            made[game, reward] = Ingredient(game.variant, (paying,), self._fingerprints.of(paying), str(paying))
        if (agent, reward) not in made:
            made[agent, reward] = dataclasses.replace(agent, variant=agent.variant._replace(**renamed))
        return recipe._replace(game=made[game, reward], agent=made[agent, reward])

    def _checkpoints_before(self, horizon: int) -> tuple[int, ...] | None:
        chosen = self._spec.checkpoints
        return None if chosen is None else tuple(sorted({point for point in chosen if point < horizon}))

    def _listings(self, items: list[Any], place: str, key: str) -> dict[str, Listing | Seats]:
        found: dict[str, Listing | Seats] = {}
        for index, item in enumerate(items):
            full = f"{place}{key}" + f"[{index}]" * (len(items) > 1 or key != "game")
            is_seats = key == "opponents" and (is_list(item) or (isinstance(item, str) and item == SELF))
            try:
                found[full] = Seats(item, self._folder) if is_seats else Listing(item, key == "game", self._folder)
            except Exception as error:
                self._blame(full, error)
        return found

    def _ingredients(self, listings: dict[str, Listing | Seats], are_games: bool) -> list[Ingredient]:
        ingredients: list[Ingredient] = []
        for key, listing in listings.items():
            try:
                ingredients += [self._distinct(each, are_games) for each in listing.ingredients(self._fingerprints)]
            except Exception as error:
                self._blame(key, error)
        return ingredients

    def _distinct(self, ingredient: Ingredient, is_game: bool) -> Ingredient:
        """The one ingredient of this title. Different things with one title are numbered apart."""
        variant, digest = ingredient.variant, ingredient.fingerprint.digest
        namesakes = self._namesakes[is_game, variant.title]
        count = len(namesakes)
        while digest not in namesakes:
            if (count := count + 1) > 1:
                ingredient.variant = variant._replace(label=f"{variant.label} #{count}")
            holder = self._titled.setdefault((is_game, ingredient.variant.title), ingredient)
            if holder.fingerprint.digest == digest:
                namesakes[digest] = holder
        return namesakes[digest]

    def _usual(self, game: Game) -> list[Ingredient]:
        """The opponent that the family's environment has by default."""
        if type(game) not in self._usual_opponents:
            (found,) = Listing(as_agent(family_of(game).opponent), False).ingredients(self._fingerprints)
            self._usual_opponents[type(game)] = [self._distinct(found, False)]
        return self._usual_opponents[type(game)]

    def _metrics_of(self, ingredient: Ingredient) -> list[str]:
        if (likeness := ingredient.likeness) not in self._known_metrics:
            game = ingredient.things[0]
            measured = list(play(game, "uniform", 1, metrics=()).metrics)
            replayed = [POLICY_REGRET] * ("mean_payoff" in measured)
            self._known_metrics[likeness] = [*measured, *game.optional_metrics, *replayed]
        return self._known_metrics[likeness]

    def _metrics(self, ingredient: Ingredient, sweep: Sweep, place: str) -> tuple[str, ...]:
        """The optional metrics that this game must compute."""
        if not (sweep.metric or sweep.metrics):
            return ()
        game = ingredient.things[0]
        optional = (*game.optional_metrics, POLICY_REGRET)
        if not {sweep.metric, *sweep.metrics} <= {None, "regret", *game.optional_metrics}:
            known = self._metrics_of(ingredient)
            for key, names in (("metric", [sweep.metric or "regret"]), ("metrics", sweep.metrics)):
                for name in names:
                    try:
                        checks.one_of(f"metric of {game.family} games:", averageable(name), known)
                    except ValueError as error:
                        self._blame(place + key, error)
        return tuple(name for name in sorted(optional) if name in (sweep.metric, *sweep.metrics))

    def _ask(self, game: Ingredient, asked: _Asked) -> None:
        """Ask for a cell. One that is asked for twice gets the most that either wants."""
        identity = game, asked.recipe.agent, asked.recipe.opponent, asked.recipe.horizon
        if earlier := self._asked.get(identity):
            metrics = tuple(sorted({*earlier.recipe.metrics, *asked.recipe.metrics}))
            asked = _Asked(asked.recipe._replace(metrics=metrics), max(earlier.runs, asked.runs), asked.place)
        self._asked[identity] = asked

    def _cell(self, ingredient: Ingredient, asked: _Asked) -> Cell:
        recipe, game = asked.recipe, asked.recipe.game.things[0]
        metric = self._scored.get((ingredient, recipe.opponent)) or ranked_by(game, recipe.opponent.things)
        measure = spoken(metric, game.regret_name)
        variants = ingredient.variant, recipe.agent.variant, recipe.opponent.variant
        about = metric, measure, game.family, recipe.game.description
        cell = Cell(*variants, recipe.horizon, asked.runs, *about, recipe.key)
        reason = self._refusal(recipe)
        return cell._replace(status="unsupported", reason=reason) if reason else cell

    def _refusal(self, recipe: Recipe) -> str:
        """Why the players cannot take their seats, if they cannot."""
        if (seating := (recipe.game.likeness, recipe.agent, recipe.opponent, recipe.horizon)) not in self._refusals:
            try:
                check_seating(recipe.game.things[0], recipe.players, recipe.horizon)
                self._refusals[seating] = ""
            except CannotPlayError as error:
                self._refusals[seating] = error.reason
        return self._refusals[seating]
