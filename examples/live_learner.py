"""A learner in a loop of your own: it routes requests to one of three models, and survives a restart."""

import numpy as np

from fair_envs import Seat, agents, load_learner

LANGUAGES = ("English", "Welsh")
ERROR_RATES = np.array([[0.1, 0.3, 0.4], [0.8, 0.7, 0.2]])  # of each model in each language; the learner is not told
rng = np.random.default_rng(0)


def serve(learner, requests):
    """Answer some requests, and give the share of wrong answers in each language."""
    wrong, seen = np.zeros(2), np.zeros(2)
    for language in rng.choice(2, requests, p=[0.97, 0.03]):
        model = learner.act([1, language == 0, language == 1])  # the first group holds every request
        errors = rng.random(3) < ERROR_RATES[language]
        learner.observe(losses=errors)
        wrong[language] += errors[model]
        seen[language] += 1
    return ", ".join(f"{name} {share:.0%}" for name, share in zip(LANGUAGES, wrong / seen, strict=True))


for agent in (agents.Hedge(), agents.AdaNormalHedge()):
    learner = agent.learner(Seat(actions=3, groups=3), seed=0)
    serve(learner, 5000)
    learner.save("router.npz")

    learner = load_learner("router.npz")
    print(f"{agent!r} after a restart, wrong answers: {serve(learner, 5000)}")
