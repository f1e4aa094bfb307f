"""A league (PSRO): each new model trains against the Nash mixture of its past selves, and exploitability falls."""

import numpy as np
from stable_baselines3 import PPO

from fair_envs import FairZeroSumGame, agents, make_vec_env, play, tournament
from fair_envs.opponents import Fixed, Mixture

# A one-shot game, so that a member is one mixed strategy and the mixture's exploitability is exact.
game = FairZeroSumGame([[0.5, 0.25, 1], [0.75, 0.5, 0.25], [0, 0.75, 0.5]], alpha=0, noise=None, name="rps")
league = {"rock": Fixed([1, 0, 0])}
for generation in range(1, 5):
    table = tournament(game, league, rounds=1, runs=1).payoffs
    pool = Mixture(list(league.values()), np.maximum(FairZeroSumGame(table, alpha=0).solve().row, 0))
    strategy = pool.weights @ [play(game, member, 1).strategies[0][0, 0] for member in pool.members]
    print(f"{len(league)} in the league: exploitability {game.solve().value - (strategy @ game.payoffs).min():.3f}")
    if generation < 4:
        env = make_vec_env("FairZeroSum-v0", 64, game=game, opponent=pool, horizon=1)
        model = PPO("MlpPolicy", env, 0.03, n_steps=4, batch_size=256, gamma=0, seed=generation)
        league[f"generation {generation}"] = agents.Pretrained(model.learn(4096))
