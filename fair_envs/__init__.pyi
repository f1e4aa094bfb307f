from . import fair_zero_sum_v0 as fair_zero_sum_v0
from . import full_information_v0 as full_information_v0
from . import groupwise_v0 as groupwise_v0
from . import opponents as opponents
from . import partial_monitoring_v0 as partial_monitoring_v0
from .contract import check_agent as check_agent
from .engine.admission import CannotPlayError as CannotPlayError
from .engine.agent import Agent as Agent
from .engine.agent import Bound as Bound
from .engine.agent import CompiledAgent as CompiledAgent
from .engine.game import Game as Game
from .engine.learner import Learner as Learner
from .engine.learner import load_learner as load_learner
from .engine.seat import Feedback as Feedback
from .engine.seat import Seat as Seat
from .envs.record import RecordRegret as RecordRegret
from .experiments import compare as compare
from .games.fair_zero_sum import FairZeroSumGame as FairZeroSumGame
from .games.full_information import FullInformationGame as FullInformationGame
from .games.groupwise import GroupwiseGame as GroupwiseGame
from .games.loading import load_game as load_game
from .games.partial_monitoring import PartialMonitoringGame as PartialMonitoringGame
from .matches.play import play as play
from .results.result import Result as Result
from .results.tables import ranking as ranking

__version__: str
