"""A classification in plain words."""

import textwrap
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from fair_envs.games.partial_monitoring.classification import Classification, Values, classify
from fair_envs.seats.seat import Seat

_LISTED_PAIRS = 12
_HEADLINES = {
    "trivial": "One action is best whatever the outcome, so playing it gives no regret.",
    "easy": "Wherever two actions tie for best, actions that are also best there can tell which is better. "
    "The least regret that can be guaranteed over T rounds grows like T^(1/2), up to logarithms.",
    "hard": "The better of two neighbouring actions can always be found, but for some pair only by playing an action "
    "that is worse where they tie. The least regret that can be guaranteed over T rounds grows like T^(2/3).",
    "hopeless": "No action's symbols tell which of two neighbouring actions is better. "
    "Against some adversary, every learner's regret grows in proportion to the number of rounds.",
}
_STATUSES = {
    "pareto": "best on a region of outcome distributions",
    "degenerate": "best only on the edge of other actions' regions",
    "dominated": "never best",
}


def _number(value: Any) -> str:
    return str(value) if isinstance(value, Fraction | int) else f"{value + 0.0:.10g}"


def _names(game: Any, actions: Iterable[int], joint: str = ", ") -> str:
    return joint.join(repr(game.action_names[0][action]) for action in actions)


def describe_obstacle(seat: Seat) -> str:
    """The two distributions that keep the game of the learner's seat from being easy."""
    obstacle: Any = classify(seat).obstacle
    (pair, actions, distributions), names = obstacle, seat.action_names or range(seat.actions)
    best = [
        f"{names[action]!r} is best when the outcomes have probabilities ({', '.join(map(_number, point))})"
        for action, point in zip(pair, distributions, strict=True)
    ]
    blind = "every action" if len(actions) == seat.actions else f"each of {', '.join(repr(names[c]) for c in actions)}"
    return f"{best[0]}, and {best[1]}, yet {blind} shows its symbols with the same probabilities under both"


def _estimator(game: Any, verdict: Classification, estimator: Values) -> list[str]:
    lines = []
    for action, values in estimator.items():
        by_symbol = dict(zip(game.feedback[action], values[verdict.blocks[action]], strict=True))
        if terms := [f"{_number(value)} on seeing {symbol!r}" for symbol, value in by_symbol.items() if value]:
            lines.append(f"      playing {_names(game, [action])}: {', '.join(terms)}")
    return lines


def _neighbors(game: Any, verdict: Classification) -> str:
    lines = [
        "Neighbours, with estimators. For any outcome, the values of what it shows add up to",
        "the first action's loss minus the second's:",
    ]
    pairs = sorted(verdict.neighbors, key=verdict.observability)
    estimators = verdict.neighbor_values(pairs[:_LISTED_PAIRS])
    for pair in pairs[:_LISTED_PAIRS]:
        near, is_seen = _names(game, verdict.neighborhoods[pair]), verdict.globally_observable[pair]
        otherwise = f"observable globally, but not from {near}" if is_seen else "not observable"
        seen = f"observable locally, from {near}" if verdict.locally_observable[pair] else otherwise
        lines += [f"  {_names(game, pair, ' and ')}: {seen}", *_estimator(game, verdict, estimators.get(pair, {}))]
    if len(pairs) > _LISTED_PAIRS:
        lines.append(f"  ... and {len(pairs) - _LISTED_PAIRS:,} more pairs, in game.classify().estimators")
    return "\n".join(lines)


def _advice(game: Any, verdict: Classification) -> str:
    if verdict.kind == "hopeless":
        return "No agent can learn this game: it needs an action whose symbols tell those distributions apart."
    if verdict.kind == "trivial":
        return f"Always play {_names(game, verdict.pareto)}, as every partial-monitoring agent does here."
    also = " The game is point-local, so rel_exp3 applies too." * verdict.point_local
    return f"Use the agent {verdict.minimax_agent} against an adversary, and ids if outcomes are i.i.d.{also}"


def explain(game: Any) -> str:
    verdict: Classification = game.classify()
    actions = ["Actions:"]
    for action, (status, duplicates) in enumerate(zip(verdict.status, verdict.duplicates, strict=True)):
        same = f"; same loss as {_names(game, duplicates)}" if duplicates else ""
        actions.append(f"  {_names(game, [action])} is {status}: {_STATUSES[status]}{same}")
    parts = [textwrap.fill(f"{game} is {verdict.kind}. {_HEADLINES[verdict.kind]}", 100), "\n".join(actions)]
    parts += [_neighbors(game, verdict)] if verdict.neighbors else []
    prose = (
        [f"Why it is not {'easy' if verdict.kind == 'hard' else 'learnable'}: {describe_obstacle(game.seat())}."]
        if verdict.obstacle
        else []
    )
    prose += [f"Losses within {verdict.tolerance:.3g} of each other counted as equal."] if verdict.tolerance else []
    return "\n\n".join([*parts, *(textwrap.fill(text, 100) for text in [*prose, _advice(game, verdict)])])
