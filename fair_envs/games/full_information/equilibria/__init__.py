"""Equilibria of a game's table. Each solver is given payoffs in [0, 1], and the game's own gaps check its answers."""
