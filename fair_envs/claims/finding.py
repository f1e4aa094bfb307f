"""Putting a claim to the test, and recording how it fared."""

import json
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fair_envs
from fair_envs import atomic
from fair_envs.claims.trial import Check, Claim, Trial
from fair_envs.results.plots import tidy
from fair_envs.results.tables import aligned, number

VERSION = 1


def statement(claim: Claim) -> str:
    return (claim.__doc__ or "").partition("\n")[0]


@dataclass
class Finding:
    """A claim's checks and figure. If an error ended it early, it has the checks up to there and does not hold."""

    claim: Claim
    trial: Trial
    checks: list[Check]
    error: Exception | None = None

    @property
    def holds(self) -> bool:
        return self.error is None and bool(self.checks) and all(check.holds for check in self.checks)

    def save(self, folder: Path) -> None:
        """Write the figure as PNG and PDF and the checks as JSON, each under the claim's name."""
        name, figure = self.claim.__name__, self.trial.figure
        for ax in figure.axes:
            tidy(ax)
            ax.title.set_fontsize(10)
        heading = ("" if self.holds else "NOT REPRODUCED: ") + statement(self.claim)
        colour = "black" if self.holds else "firebrick"
        figure.suptitle(textwrap.fill(heading, 115), fontsize=10, fontweight="bold", color=colour)
        for ending in ("png", "pdf"):
            with atomic.replacing(folder / f"{name}.{ending}") as draft:
                figure.savefig(draft, dpi=100)
        with atomic.replacing(folder / f"{name}.json") as draft:
            draft.write_text(json.dumps(self._record(), indent=2, allow_nan=False) + "\n", encoding="utf-8")

    def _record(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "fair_envs": fair_envs.__version__,
            "claim": self.claim.__name__,
            "statement": statement(self.claim),
            "seed": self.trial.seed,
            "holds": self.holds,
            "error": self.error and repr(self.error),
            "checks": [
                {
                    "what": check.what,
                    "value": _finite(check.value),
                    "interval": check.interval and list(map(_finite, check.interval)),
                    "least": _finite(check.least),
                    "most": _finite(check.most),
                    "holds": check.holds,
                }
                for check in self.checks
            ],
        }

    def __str__(self) -> str:
        rows = [["ok" if each.holds else "FAILS", each.what, _measured(each), _required(each)] for each in self.checks]
        lines = [aligned([["", "check", "measured", "required"], *rows], left=4)] if rows else []
        lines += [f"FAILS  with {type(self.error).__name__}: {self.error}"] if self.error else []
        return f"{self.claim.__name__}: {statement(self.claim)}\n" + textwrap.indent("\n".join(lines), "  ")


def examine(claim: Claim, seed: int = 0, **sizes: Any) -> Finding:
    """Measure a claim. An error in it is recorded and not raised, so that other claims still get their turn."""
    finding = Finding(claim, Trial(seed), [])
    steps = claim(finding.trial, **sizes)
    try:
        for check in steps:
            finding.checks.append(check)
    except Exception as error:
        finding.error = error
    return finding


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _measured(check: Check) -> str:
    return number(check.value) + (" [{}, {}]".format(*map(number, check.interval)) if check.interval else "")


def _required(check: Check) -> str:
    if check.least == -math.inf:
        return f"at most {number(check.most)}"
    if check.most == math.inf:
        return f"at least {number(check.least)}"
    least, most = number(check.least), number(check.most)
    return least if least == most else f"{least} to {most}"
