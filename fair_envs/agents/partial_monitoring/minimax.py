"""The agent that the classification theorem prescribes."""

from typing import Any

from fair_envs.kit import MINIMAX_AGENTS, Agent, CannotPlayError, as_agent, describe_obstacle, load_game


def minimax_agent(game: Any) -> Agent:
    """An agent whose worst regret in a partial-monitoring game, or its name or file, grows at the least possible rate.

    That is NeighborhoodWatch2 for a trivial or easy game, and ForcedExploration for a hard one. A hopeless game
    raises CannotPlayError, with two outcome distributions that no learner can tell apart.
    """
    loaded: Any = load_game(game, "partial_monitoring")
    if (kind := loaded.classify().kind) == "hopeless":
        raise CannotPlayError(
            f"{loaded} is hopeless, so no agent exists whose regret grows more slowly than the number of rounds: "
            f"{describe_obstacle(loaded)}"
        )
    return as_agent(MINIMAX_AGENTS[kind])
