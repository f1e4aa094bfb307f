"""Named games."""

from collections.abc import Callable
from typing import Any

from fair_envs import checks
from fair_envs.games.game import Game

MAKERS: dict[str, Callable[..., Game]] = {}


def named_game[Maker: Callable[..., Game]](maker: Maker) -> Maker:
    """List a game under its function's name. Every parameter needs a default; the docstring describes the game."""
    if MAKERS.setdefault(maker.__name__, maker) is not maker:
        raise ValueError(f"two games are named {maker.__name__!r}")
    return maker


def make_game(name: str, options: dict[str, Any], kind: type[Game] | None = None) -> Game:
    """The named game, as a `kind`. Options are its own parameters or arguments of its family's constructor."""
    maker = MAKERS[checks.one_of("game", name, sorted(MAKERS))]
    own = checks.parameters(maker)
    game = maker(**{key: value for key, value in options.items() if key in own})
    game = kind.converted(game.replace(name=name)) if kind and not isinstance(game, kind) else game
    for key in options:
        checks.one_of(f"option of {name}:", key, [*own, *game.arguments()])
    # The name carries changed parameters, so that results on different games never look alike.
    changed = [
        f"{key}={options[key]}" for key in own if key in options and repr(options[key]) != repr(own[key].default)
    ]
    title = f"{name}({', '.join(changed)})" if changed else name
    return game.replace(**{"name": title} | {key: value for key, value in options.items() if key not in own})
