"""The agent that the classification theorem prescribes."""

from typing import Any

from fair_envs.kit import Agent, CannotPlayError, as_agent, describe_obstacle, load_game


def minimax_agent(game: Any) -> Agent:
    """An agent whose worst regret in a partial-monitoring game, or its name or file, grows at the least possible rate.

    That is ExO while Pareto actions x outcomes + actions is at most 120. In a larger game, where its solves are slow,
    it is ForcedExploration if the game is hard, and otherwise NeighborhoodWatch2. A hopeless game raises
    CannotPlayError, with two outcome distributions that no learner can tell apart.
    """
    loaded: Any = load_game(game, "partial_monitoring")
    if (verdict := loaded.classify()).kind == "hopeless":
        raise CannotPlayError(
            f"{loaded} is hopeless, so no agent exists whose regret grows more slowly than the number of rounds: "
            f"{describe_obstacle(loaded.seat())}"
        )
    return as_agent(verdict.minimax_agent)
