"""Learners that were saved when the library played for PPO, A2C and DQN, beside the moves that they went on to make.

Torch drew those moves, so here each is imposed, and the strategies that follow must be the recorded ones.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from fair_envs import load_learner
from fair_envs.agents.rl.q_learning import ACTION, EXTRAS, REWARD

DATA = Path(__file__).parents[1] / "data"
NAMES = ["learners/ppo", "learners/a2c", "learners/dqn", "rl/ppo_trained"]


def stored(name):
    """The learner, its later moves, and the file's own header and arrays."""
    with np.load(DATA / f"{name}.npz") as archive:
        arrays = dict(archive)

    def plain(part):
        if isinstance(part, list):
            return [plain(each) for each in part]
        if not isinstance(part, dict):
            return part
        ((tag, content),) = part.items()
        return arrays[content] if tag == "array" else dict(plain(content)) if tag == "dict" else plain(content)

    state = plain(json.loads(arrays["header"].tobytes())["state"])
    return load_learner(DATA / f"{name}.npz"), json.loads((DATA / f"{name}.json").read_text()), state


def move(learner):
    seat, t = learner.seat, learner.rounds
    if learner.pending is not None:
        others = [(t * t // 3) % count for count in seat.others]
        learner.observe(losses=(t * t + 3 * np.arange(seat.actions)) % 7 / 6, opponent_actions=others)
    return learner.act((learner.rounds * 5 >> np.arange(seat.groups)) % 2 if seat.groups else None)


def impose(learner, action):
    driver = learner.agent.driver
    learner.pending = int(action)
    driver.memory.write(driver.port.action, action)
    driver.memory.write(driver.wiring.state.drawn, action)


@pytest.mark.parametrize("name", NAMES)
def test_strategies_go_on_as_they_did(name):
    learner, moves, state = stored(name)
    assert learner.agent.settings_for(learner.seat) == state["settings"] and not learner.agent.uncompiled
    # The record has no actions from before the floor, so it holds only up to the next update.
    for action, *strategy in moves[: 3 if name == "rl/ppo_trained" else 6]:
        move(learner)
        np.testing.assert_allclose(learner.strategy, strategy, atol=1e-6)
        impose(learner, action)


@pytest.mark.parametrize("name", [*NAMES, "rl/dqn_full_buffer"])
def test_all_that_was_learnt_carries_over_and_learning_goes_on(name, tmp_path):
    torch = pytest.importorskip("torch")
    learner, _, state = stored(name)
    saved, ours = state["driver"]["model"], learner.agent.model.get_parameters()
    exactly = {"rtol": 0, "atol": 0, "check_device": False}
    for theirs, mine in [
        (saved["parameters"]["policy"], ours["policy"]),
        *zip(*(each["policy.optimizer"]["state"].values() for each in (saved["parameters"], ours)), strict=True),
    ]:
        torch.testing.assert_close(dict(mine), {key: torch.tensor(part) for key, part in theirs.items()}, **exactly)
    (position, is_full, held), run = saved["buffer"], learner.agent.run
    if "dqn" in name:
        for part in ("observations", "next_observations", "actions", "rewards"):
            count = None if is_full else position
            assert np.array_equal(getattr(learner.agent.model.replay_buffer, part)[:count], held[part][:count])
        last = run.replay.records[run.record(saved["progress"]["num_timesteps"]) :][run.inputs :][:EXTRAS]
        assert (last[ACTION], last[REWARD]) == (state["driver"]["action"], state["reward"] or 0)
    else:
        rollout = run.rollout
        chosen = rollout.strategies[rollout.shown[:position] * run.actions + rollout.actions[:position]]
        np.testing.assert_allclose(np.log(chosen), held["log_probs"][:position, 0], atol=1e-6)
        assert np.array_equal(rollout.rewards[:position], held["rewards"][:position, 0])
        assert rollout.length[0] == position + (state["reward"] is not None)
    learner.save(tmp_path / "again")
    again = load_learner(tmp_path / "again")
    assert [move(again) for _ in range(70)] == [move(learner) for _ in range(70)]
    assert learner.agent.run.optimiser.learnt.steps[0] > run.optimiser.learnt.steps[0]


def test_one_with_a_setting_that_is_not_compiled_goes_on_exactly():
    pytest.importorskip("stable_baselines3")
    learner, moves, _ = stored("rl/ppo_in_library")
    np.testing.assert_allclose([[move(learner), *learner.strategy] for _ in moves], moves, atol=1e-5)
    learner.close()
