"""Seats, rounds and regret ledgers, compiled. docs/architecture.md explains the parts."""
