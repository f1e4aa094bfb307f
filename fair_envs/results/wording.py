"""Names, numbers, intervals and sets of games, in print."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from fair_envs import markup
from fair_envs.results.statistics import Estimate

_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon varphi chi "
    "psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_GREEK = {
    ord(letter): rf"\ensuremath{{\{name}}}"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True)
}


def latex(text: str) -> str:
    """A name for LaTeX. Settings are often named by Greek letters, which pdfLaTeX has only as mathematics."""
    return markup.latex_text(text).translate(_GREEK)


def numbered_apart(names: Iterable[str], keys: Iterable[Hashable]) -> list[str]:
    """The names, with " #2" and so on where one is shared by things whose keys differ."""
    seen: dict[str, dict[Hashable, int]] = defaultdict(dict)
    places = [(name, seen[name].setdefault(key, len(seen[name]) + 1)) for name, key in zip(names, keys, strict=True)]
    return [f"{name} #{place}" if place > 1 else name for name, place in places]


def number(value: float) -> str:
    """Four significant digits, with every digit of a large count."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


def has_width(found: Estimate) -> bool:
    return bool(found.high - found.low > 1e-12 * abs(found.value))


def interval(found: Estimate) -> str:
    """An estimate's "[low, high]", or nothing if it has no width."""
    return f"[{number(found.low)}, {number(found.high)}]" if has_width(found) else ""


def with_interval(found: Estimate) -> str:
    return f"{number(found.value)} {interval(found)}".rstrip()


def even_format(values: Iterable[float]) -> str:
    """One format for a column: three digits of its least value, unless that takes more than six of its largest."""
    sizes = [math.floor(math.log10(abs(value))) for value in values if 1e-12 < abs(value) < math.inf] or [2]
    return f"z,.{max(0, min(2 - min(sizes), 5 - max(sizes)))}f"


def _name_and_options(description: str) -> tuple[str, list[str]]:
    """A game prints itself as "name (size, option, ...)"."""
    found = re.fullmatch(r"(.*) \((.*)\)", description, re.DOTALL)
    return (found[1], re.split(r", (?![^\[(]*[\])])", found[2])) if found else (description, [])


def stated_range(description: str) -> str:
    """What a game's description says of its range. It says nothing of the standard one."""
    return next((option for option in _name_and_options(description)[1] if option.startswith("range")), "")


def described(descriptions: Sequence[str]) -> str:
    """One game as it prints itself, or several by their number and by what they all share."""
    if len(descriptions) == 1:
        return descriptions[0]
    distinct = set(descriptions)
    names, options = zip(*map(_name_and_options, distinct), strict=True)
    kinds = {name.partition("(")[0] for name in names}
    shared = [option for option in options[0] if all(option in each for each in options)]
    shared += ["ranges differ"] * (len(set(map(stated_range, distinct))) > 1)
    kind = f"{kinds.pop()} " if len(kinds) == 1 else ""
    return f"{len(descriptions):,} {kind}games" + f" ({', '.join(shared)})" * bool(shared)
