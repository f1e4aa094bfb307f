"""Gymnasium and PettingZoo adapters: a match with seats left open for the caller. They hold no rules."""
