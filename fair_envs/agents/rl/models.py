"""A compiled agent as Stable-Baselines3's own object."""

from typing import Any

import numpy as np
import torch

from fair_envs.agents.rl import algorithms
from fair_envs.agents.rl.q_learning import ACTION, EXTRAS, REWARD, QLearning
from fair_envs.agents.rl.seating import for_seat


def library_model(agent: Any, played: int) -> Any:
    """The model of an agent that has begun, and has played this many rounds."""
    seat, run = agent.driver.port.seat, agent.run
    model, _ = for_seat(
        algorithms.resolved(agent.library_name), agent.library_settings(seat), seat, agent.observation, 0
    )
    parameters, first, second, (steps, *_) = run.optimiser.learnt
    weights = run.named(parameters)
    model.num_timesteps, model._n_updates, model.seed = played, int(steps), None
    model._current_progress_remaining = max(0.0, 1 - played / (seat.horizon or np.inf))
    if isinstance(run, QLearning):
        weights |= run.named(run.target.parameters, "q_net_target")
        _fill_replay(model, run)
    elif hasattr(model, "n_epochs"):  # PPO counts epochs
        model._n_updates //= -(-run.settings.n_steps // run.settings.batch_size)
    model.policy.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    moments = {"exp_avg": first, "exp_avg_sq": second} if run.optimiser.is_adam else {"square_avg": second}
    for kind, flat in moments.items() if steps else ():
        for name, values in run.named(flat).items():
            state = model.policy.optimizer.state[model.policy.get_parameter(name)]
            state |= {"step": torch.tensor(float(steps)), kind: torch.tensor(values).contiguous()}
    return model


def _fill_replay(model: Any, run: QLearning) -> None:
    buffer, complete, room = model.replay_buffer, int(run.replay.learnt_from[0]), run.settings.buffer_size + 1
    records = run.replay.records[: room * (run.inputs + EXTRAS)].reshape(room, -1)
    rounds = np.arange(max(0, complete - run.settings.buffer_size), complete)
    held, places = records[rounds % room], rounds % buffer.buffer_size
    buffer.observations[places, 0] = held[:, : run.inputs]
    buffer.next_observations[places, 0] = records[(rounds + 1) % room, : run.inputs]
    buffer.actions[places, 0, 0], buffer.rewards[places, 0] = held[:, run.inputs + ACTION], held[:, run.inputs + REWARD]
    buffer.pos, buffer.full = complete % buffer.buffer_size, complete >= buffer.buffer_size
    model._n_calls, model.exploration_rate = complete, model.exploration_schedule(model._current_progress_remaining)
