from fractions import Fraction

import pytest

from fair_envs import checks

CHECKS = {
    "whole": lambda value: checks.whole("size", value),
    "whole with a limit": lambda value: checks.whole("size", value, 0, 1e6),
    "seed": checks.seed,
    "real": lambda value: checks.real("size", value),
    "positive": lambda value: checks.positive("size", value),
    "flag": lambda value: checks.flag("size", value),
    "one_of": lambda value: checks.one_of("size", value, ["small"]),
    "table": lambda value: checks.table("size", [[1, value]], 2),
    "distribution": lambda value: checks.distribution("size", [value, 0.5]),
    "labels": lambda value: checks.labels("size", value, 2),
    "action_labels": lambda value: checks.action_labels(value, (2, 2)),
    "names": checks.names,
}


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "value", [10**400, -(10**400), 10**5000, Fraction(10**400, 3)], ids=["huge", "negative", "unprintable", "fraction"]
)
def test_a_huge_number_gets_a_short_error(check, value):
    with pytest.raises(ValueError, match=r"(size|seed|name).* -?\d\.\d\de\+\d+") as caught:
        CHECKS[check](value)
    assert len(str(caught.value)) < 100


def test_long_seeds_are_folded_and_short_ones_kept():
    assert [checks.seed(seed) for seed in (0, 7, 2**64 - 1)] == [0, 7, 2**64 - 1]
    folded = {checks.seed(7 + (high << 64) + low) for high in (0, 1, 2, 2**63) for low in (0, 1, 2)}
    assert len(folded) == 12 and max(folded) < 2**64
    assert checks.seed(2**127) == checks.seed(2**127)
