"""Cutting missing runs into pieces, and gathering those into bundles of about a second's work."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from fair_envs.engine.native.lanes import WIDTH
from fair_envs.experiments.plan import Recipe
from fair_envs.matches.match import Round
from fair_envs.matches.policy_regret import POLICY_REGRET
from fair_envs.storage.store import Origin

# Rough costs in seconds. They only size the bundles, and never change a result.
_CALL, _COMPILED_ACTION, _COMPILED_NETWORK, _PLAIN_ROUND, _PLAIN_NETWORK = 1e-3, 1e-8, 3e-7, 3e-5, 5e-4
_BUNDLE_SECONDS = 1.0
_BATCHED_RUNS = 256  # fixed, because a batched agent's generator belongs to its block
_BUNDLE_RUNS, _USUAL_CHECKPOINTS = 512, 64  # they bound the memory that a bundle's results take
_FEW_RUNS, _SMALL_GAME = 4 * WIDTH, 4096  # beyond these, a table for each run costs more than a shared call saves
_REORDERED_RUNS = 8192  # cells are read back in their order, from no more parts than the store keeps at hand


class Piece(NamedTuple):
    """Some consecutive runs of a cell.

    Attributes:
        call: Equal for pieces that one call of `play` can take together.
        author: Equal for pieces that run the same players of the user's. It is empty if all the code is ours.
    """

    key: str
    recipe: Recipe
    runs: range
    cost: float
    call: tuple[Any, ...]
    author: tuple[str, ...]

    def origin(self, is_stored: bool) -> Origin:
        """Only a file has use for the settings, which take as long to spell as a short run takes to play."""
        game, agent, opponent = (ingredient.settings if is_stored else "" for ingredient in self.recipe[:3])
        return Origin(self.key, self.runs.start, len(self.runs), game, agent, opponent, self.recipe.seed)


Bundle = list[Piece]


def pieces_of(missing: Iterable[tuple[str, Recipe, list[range]]]) -> Iterator[Piece]:
    """Pieces that cover the missing runs of each key."""
    cuts: dict[Hashable, _Cut] = {}
    for key, recipe, gaps in missing:
        if not (runs := sum(map(len, gaps))):
            continue
        call = recipe.game.likeness, *recipe[1:-1]  # all but the game's own tables and its first run
        if (cut := cuts.get((call, runs))) is None:
            cut = cuts[call, runs] = _cut(recipe, runs, call)
        for gap in gaps:
            for start in range(0, len(gap), cut.runs):
                own = gap[start : start + cut.runs]
                yield Piece(key, recipe, own, _CALL + cut.cost * len(own), cut.call or (key, own.start), cut.author)


class _Cut(NamedTuple):
    """How like cells are cut: the runs in a piece, the cost of one run, and the call that they share, if any."""

    runs: int
    cost: float
    call: tuple[Any, ...] | None
    author: tuple[str, ...]


def _cut(recipe: Recipe, runs: int, call: tuple[Any, ...]) -> _Cut:
    """Compiled matches are cut at whole groups of lanes."""
    players, game = recipe.players, recipe.game.things[0]
    author = tuple(part.fingerprint.digest for part in (recipe.agent, recipe.opponent) if not part.fingerprint.is_ours)
    author = author or (type(game).__name__,) * (not recipe.game.fingerprint.is_ours)
    in_python = sum(_PLAIN_NETWORK if p.draws_own_action else _PLAIN_ROUND for p in players if p.is_plain())
    compiled = sum(game.shape) * _COMPILED_ACTION + sum("observation" in p.needs for p in players) * _COMPILED_NETWORK
    each, least = recipe.horizon * (in_python + compiled), 1 if in_python else WIDTH
    most = _most_runs(recipe)
    size = min(most, least * max(1, int(_BUNDLE_SECONDS / each / least)))
    if recipe.batched_runs:  # gaps are then whole blocks too
        size, each = _BATCHED_RUNS, each / min(recipe.batched_runs, WIDTH)
    elif runs > 1 and runs * each > 20 * _CALL and not (in_python or author) and _draws_nothing(recipe):
        size, each = most, each / min(most, runs)
    can_share = not (in_python or recipe.batched_runs) and runs <= _FEW_RUNS and math.prod(game.shape) <= _SMALL_GAME
    return _Cut(size, each, call if can_share else None, author)


def _most_runs(recipe: Recipe) -> int:
    return max(1, _BUNDLE_RUNS * _USUAL_CHECKPOINTS // max(_USUAL_CHECKPOINTS, len(recipe.checkpoints or ())))


def _draws_nothing(recipe: Recipe) -> bool:
    """Whether `play` will play just one of the runs. If the match cannot be made, playing it will say why."""
    with contextlib.suppress(Exception):
        metrics = set(recipe.metrics) - {POLICY_REGRET}
        return Round(recipe.game.things[0], recipe.players, recipe.horizon, metrics).is_deterministic
    return False


def bundles_of(pieces: list[Piece], workers: int = 0, threads: int = 1) -> list[Bundle]:
    """Bundles with our own code first. For other processes, each has one author, and each of the `workers` gets a few.

    Pieces that share a call are not parted while that would leave the lanes of these threads empty.
    """
    budget = _BUNDLE_SECONDS * threads
    if workers > 1:
        budget = min(budget, sum(piece.cost for piece in pieces) / (4 * workers))
    bundles: list[Bundle] = []
    cost, runs = 0.0, 0
    for call in sorted(_calls(pieces), key=lambda call: bool(call[0].author)):
        in_call = 0
        for piece in call:
            is_full = cost + piece.cost > budget and -in_call % (WIDTH * threads) <= in_call // 8
            is_full |= runs + len(piece.runs) > _most_runs(piece.recipe)
            if not bundles or is_full or (workers and piece.author != bundles[-1][0].author):
                bundles.append([])
                cost, runs, in_call = 0.0, 0, 0
            bundles[-1].append(piece)
            cost, runs, in_call = cost + piece.cost, runs + len(piece.runs), in_call + len(piece.runs)
    return bundles


def _calls(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """The pieces, gathered by their call, with each author's calls side by side."""
    runs = 0
    gathered: dict[Hashable, dict[Hashable, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        gathered[piece.author][piece.call].append(piece)
        runs += len(piece.runs)
        if runs >= _REORDERED_RUNS or piece is pieces[-1]:
            yield from (call for calls in gathered.values() for call in calls.values())
            gathered.clear()
            runs = 0
