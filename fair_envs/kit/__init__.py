"""All that an agent's author imports. Our own agents use nothing else. See docs/agents.md and docs/compiling.md."""

# ruff: noqa: F401, F403
# isort: off

# Agents, and what they are told.
from fair_envs.kit.agent import Agent, BatchedAgent, Bound, as_agent
from fair_envs.kit.compiled_agent import CompiledAgent
from fair_envs.seats.admission import CannotPlayError, secret_needs
from fair_envs.seats.fields import ALWAYS, Feedback, Turn, revealed
from fair_envs.seats.seat import Seat

# Slots, and arithmetic for kernels.
from fair_envs.engine.memory import per_run, stream, zeros
from fair_envs.engine.numerics import *
from fair_envs.engine.stationary import stationary

# One learner out of others, and games of one's own.
from fair_envs.engine.routine import Call
from fair_envs.games.family import Family
from fair_envs.games.game import Game, Request, Rules, scale_for
from fair_envs.games.loading import load_game
from fair_envs.seats.mixing import one_member
from fair_envs.seats.observation import fields_read
from fair_envs.seats.port import Port, Wiring

# For networks, for solving a matrix game, and for partial monitoring.
from fair_envs.seats.wrappers import transforms_of
from fair_envs.kit.networks import *
from fair_envs.kit.solving import *
from fair_envs.kit.geometry import *

# Checking settings, and writing files whole.
from fair_envs import checks
from fair_envs.atomic import replacing
from fair_envs.checks import require_sb3
