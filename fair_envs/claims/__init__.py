"""The theory's claims as measured checks, one family a module.

A claim is a generator function. The first line of its docstring is the statement. It takes a Trial, draws its figure
there and yields Checks; its keyword arguments are its sizes. Agents are found by their registered names.
"""

from fair_envs.claims import fair_etc, groupwise, hood, partial_monitoring, players, price
from fair_envs.claims.trial import Claim

CLAIMS: dict[str, Claim] = {
    claim.__name__: claim
    for claim in (
        fair_etc.etc_rate,
        fair_etc.etc_gap,
        price.price_of_fairness,
        price.full_support,
        partial_monitoring.four_classes,
        partial_monitoring.redistribute,
        hood.hood_plateau,
        hood.cce_gap,
        players.many_players,
        groupwise.hedge_fails_groups,
        groupwise.groupwise_bounds,
    )
}
