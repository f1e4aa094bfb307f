"""Plain NumPy loops, written from the mathematics alone: the speed to beat, and an oracle for the tests.

Each family's module has
    AGENTS:  registered name -> a plain-Python `fair_envs.Agent` class for the same algorithm at its defaults;
    loop(game, players, rounds, rng) -> each seat's regret, with no use of the engine;
    sized(actions) -> (game, names of the other seats' players), a game in which seat 0 has that many actions.
"""
