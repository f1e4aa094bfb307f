"""Signals: the symbols that one action can show. Each stands for a block of outcomes that look alike under it."""

from typing import NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers, any_run, kernel, take
from fair_envs.games.partial_monitoring.matrices import Codes


def blocks_of(symbols: Codes) -> Codes:
    """Each action's symbols, renumbered in order of appearance. Actions that tell the same have equal rows."""
    blocks = np.empty(symbols.shape, np.int64)
    for action, row in enumerate(symbols):
        _, first, inverse = np.unique(row, return_index=True, return_inverse=True)
        blocks[action] = first.argsort().argsort()[inverse]
    return blocks


def indicators(blocks: Codes) -> Codes:
    """A 0/1 row over outcomes for each block of each of these actions, in order."""
    return np.concatenate([row == np.arange(row.max() + 1)[:, None] for row in blocks]).astype(np.int64)


def starts_of(blocks: Codes) -> Codes:
    """Where each action's rows begin among the `indicators`, and last their count."""
    return np.concatenate([[0], np.cumsum(blocks.max(axis=1) + 1)])


class Decoder(NamedTuple):
    """From an action and a symbol to an index."""

    indices: Numbers  # (actions, symbols), and -1 where the action never shows the symbol


def decoder(symbols: Codes, indices: Codes) -> Decoder:
    """The Decoder that takes action a and symbols[a, i] to indices[a, i]."""
    table = np.full((len(symbols), symbols.max() + 1), -1.0)
    np.put_along_axis(table, symbols, indices, axis=1)
    return Decoder(table)


class Views(NamedTuple):
    """Actions that split the outcomes alike share a view, and its signals."""

    decoder: Decoder
    of_action: Codes
    signals: Codes  # [view, outcome]
    starts: Codes  # where each view's signals begin, and last their count

    def telling(self) -> Codes:
        """The views that have several signals."""
        return np.flatnonzero(np.diff(self.starts) > 1)


def views_of(symbols: Codes) -> Views:
    blocks, of_action = np.unique(blocks_of(symbols), axis=0, return_inverse=True)
    starts, of_action = starts_of(blocks), of_action.ravel()
    signals = np.ascontiguousarray(blocks + starts[:-1, None])
    return Views(decoder(symbols, signals[of_action]), of_action, signals, starts)


@kernel
def decode(table: Decoder, action: float, symbol: float) -> float:
    index = take(table.indices, action * table.indices.shape[1] + symbol)
    if any_run(index < 0):
        raise ValueError("the action that was played never shows the symbol that was reported")
    return index
