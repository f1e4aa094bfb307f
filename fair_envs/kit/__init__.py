"""All that an agent's author imports. Our own agents use nothing else. See docs/agents.md and docs/compiling.md."""

# ruff: noqa: F401, F403
# isort: off

# Agents, and what they are told.
from fair_envs.kit.agent import Agent, BatchedAgent, Bound, as_agent
from fair_envs.kit.compiled_agent import CompiledAgent
from fair_envs.seats.admission import CannotPlayError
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
from fair_envs.seats.port import Port, Wiring

# Observations, for networks.
from fair_envs.seats.observation import OBSERVATION_KINDS, Observation, layout, observation_space
from fair_envs.seats.observation import part_sizes, seat_marks, size_of

# Solving a matrix game inside a kernel.
from fair_envs.games.minimax import FLOAT_TOLERANCE, Simplex, SolverError, run_simplex, workspace

# The geometry of partial monitoring.
from fair_envs.games.partial_monitoring.classification import MINIMAX_AGENTS, Classification, Wanted
from fair_envs.games.partial_monitoring.classification import classify, unclassifiable
from fair_envs.games.partial_monitoring.explanation import describe_obstacle
from fair_envs.games.partial_monitoring.matrices import Codes
from fair_envs.games.partial_monitoring.signals import Decoder, Views, decode, decoder, indicators, starts_of, views_of

# Checking settings, and writing files whole.
from fair_envs import checks
from fair_envs.atomic import replacing
from fair_envs.checks import require_sb3
