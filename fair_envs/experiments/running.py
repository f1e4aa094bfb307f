"""Running an experiment: plan it, play what is missing, and write the results."""

import contextlib
import os
import shlex
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fair_envs.experiments import sources, spec
from fair_envs.experiments.comparison import Comparison
from fair_envs.experiments.pieces import pieces_of
from fair_envs.experiments.plan import Recipe, plan, plan_call
from fair_envs.experiments.playing import Failure
from fair_envs.experiments.workers import Workers
from fair_envs.games.game import Game
from fair_envs.storage import folder, long_table
from fair_envs.storage.cell import Cell
from fair_envs.storage.files import versions
from fair_envs.storage.store import Store

_SPELLED_GAMES = 8  # of game objects in the recorded command, where their printouts cannot be run anyway
_Path = str | os.PathLike[str]


def compare(
    games: Any,
    agents: Any,
    opponents: Any = None,
    rounds: float | Iterable[float] | None = None,
    runs: int = 32,
    seed: int = 0,
    out: _Path | None = None,
    *,
    metric: str | None = None,
    metrics: str | Iterable[str] = (),
    checkpoints: Iterable[float] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    report: bool = True,
    progress: bool | None = None,
) -> Comparison:
    """Play every agent against every opponent in every game, for each horizon, `runs` times over.

    A cell's run i is the same as `play`'s with this seed. A pairing that cannot play is marked unsupported.
    A cell that raises is marked failed, with a warning, and the others go on.

    Args:
        games: One or a list of: a game, a name, a file, or a dict such as `{"name": "biased_rps", "alpha": [0, 0.3]}`,
            whose lists are swept. A dict may also have a "label". Or a dict from labels to any of those.
        agents: One or a list of: an agent, its class, its name, a model's .zip file, or such a dict. Or a dict from
            labels to any of those. Each takes seat 0 in turn.
        opponents: The same, or "self". Each fills the other seats in turn, and an inner list gives each of those
            seats its own player. By default, the opponent that the family's environment has.
        rounds: A horizon, or a list of them, rounded to whole numbers. A game made from data defaults to all of it.
        out: A folder for the results. What it already holds is not played again.
        metric: What the scorecard ranks. By default regret; exploitability in fair zero-sum self-play; and policy
            regret against a reactive player.
        metrics: Any of the games' `optional_metrics`, and "policy_regret".
        checkpoints: The rounds after which to measure; the last round is always one. By default log-spaced.
        jobs: How many processes to use. By default one for each core, unless the work is small; with `out`, the
            user's own code always gets other processes, where a crash spares the rest. With 1, all stays in this one.
        scheduler: A Dask scheduler's address, or a client, to play on its cluster.
        timeout: The seconds after which a piece of a cell, which is a run or about a second's work, fails as hung.
        report: Whether `out` also gets the report, its figures and the scorecard.
        progress: Whether to show a progress bar. By default only on a terminal, after a second.
    """
    sweep = {"games": games, "agents": agents, "opponents": opponents}
    shared = {"rounds": rounds, "runs": runs, "seed": seed, "metric": metric, "metrics": metrics}
    asked, planned = plan_call(sweep, shared | {"checkpoints": checkpoints})
    given = asked.match[0]
    are_objects = len(given.game) > _SPELLED_GAMES and all(isinstance(game, Game) for game in given.game)
    shown = (
        [*given.game[:_SPELLED_GAMES], f"and {len(given.game) - _SPELLED_GAMES:,} more"] if are_objects else given.game
    )
    arguments = {"games": shown, "agents": given.agents, "opponents": given.opponents}
    arguments |= {name: getattr(asked, name) for name in (*shared, "checkpoints")}
    listed = "".join(f"    {name}={value!r},\n" for name, value in arguments.items() if value not in (None, []))
    record = new_record(asked, f"fair_envs.compare(\n{listed})", "")
    how = {"jobs": jobs, "scheduler": scheduler, "timeout": timeout, "report": report, "progress": progress}
    comparison = execute(record, planned, out, **how)
    if failures := comparison.failures:
        count = f"{len(failures):,} of {len(comparison.cells):,} cells failed"
        warnings.warn(f"{count}, such as {failures[0]}: {failures[0].reason}", RuntimeWarning, stacklevel=2)
    return comparison


def run_file(path: _Path, out: _Path | None = None, **how: Any) -> Comparison:
    """Run the experiment in a TOML file. The other arguments are `compare`'s, from `jobs` on.

    Game files, and the modules of agents given as "module:Class", are looked for beside the file.
    """
    path = Path(path)
    if (beside := str(path.resolve().parent)) not in sys.path:
        sys.path.append(beside)
    try:
        asked, source = spec.read(path)
        planned = plan(asked, path.parent)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    command = shlex.join(["fair-envs", "run", str(path), "--out", os.fspath(out or "results")])
    return execute(new_record(asked, command, source), planned, out, **how)


def new_record(asked: spec.Spec, command: str, source: str) -> folder.Record:
    return folder.Record(asked.title, command, source, asked.seed, [], versions())


def execute(
    record: folder.Record,
    planned: list[tuple[Cell, Recipe]],
    out: _Path | None,
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    report: bool = True,
    progress: bool | None = None,
) -> Comparison:
    workers = Workers(jobs, scheduler, timeout)
    place = None if out is None else Path(out)
    if place:  # stored runs answer only for the source that played them
        stamp = sources.own_stamp()
        planned = [(cell._replace(key=f"{cell.key} {stamp}"), recipe) for cell, recipe in planned]
    with folder.claimed(place) if place else contextlib.nullcontext():
        store = Store(place, {cell.key for cell, _ in planned})
        played, reasons = _play_missing(planned, store, workers, bool(place), progress)
        cells = [
            cell._replace(status="failed", reason=reasons[cell.key])
            if cell.key in reasons and cell.status == "done" and any(store.gaps(cell.key, cell.runs))
            else cell
            for cell, _ in planned
        ]
        comparison = Comparison(record._replace(cells=cells), store, played, _titles(planned))
        if place:
            folder.write_record(place, comparison.record)
            tables = long_table.stretches(cells, comparison.options, store)
            long_table.write(place / folder.RESULTS, tables, record.seed)
            if report:
                comparison.report(place)
    return comparison


def _titles(planned: list[tuple[Cell, Recipe]]) -> dict[tuple[str, str], str]:
    """The first title of each game, agent and opponent, by its role and its digest."""
    return {
        (role, getattr(recipe, role).fingerprint.digest): variant.title
        for cell, recipe in reversed(planned)
        for role, variant in cell.variants.items()
    }


def _play_missing(
    planned: list[tuple[Cell, Recipe]], store: Store, workers: Workers, is_stored: bool, progress: bool | None
) -> tuple[int, dict[str, str]]:
    """How many runs were played, and why any keys failed."""
    wanted: dict[str, tuple[int, Recipe]] = {}
    for cell, recipe in planned:
        if cell.status == "done" and cell.runs > wanted.get(cell.key, (0,))[0]:
            wanted[cell.key] = cell.runs, recipe
    pieces = list(pieces_of((key, recipe, list(store.gaps(key, runs))) for key, (runs, recipe) in wanted.items()))
    played, failures = 0, []
    with (
        tqdm(
            total=sum(piece.cost for piece in pieces),
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            leave=False,
            disable=None if progress is None else not progress,
            delay=1 - bool(progress),
        ) as bar,
        contextlib.closing(workers.finished(pieces, is_stored)) as finished,
    ):
        for bundle, attempts in finished:
            done = []
            for piece, attempt in zip(bundle, attempts, strict=True):
                if isinstance(attempt, Failure):
                    failures.append((piece.runs.start, piece.key, attempt.reason))
                else:
                    done.append((piece, attempt))
            if done:
                store.add([(piece.origin(is_stored), played) for piece, played in done])
            played += sum(len(piece.runs) for piece, _ in done)
            bar.update(min(sum(piece.cost for piece in bundle), bar.total - bar.n))
    return played, {key: reason for _, key, reason in sorted(failures, reverse=True)}
