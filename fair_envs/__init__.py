"""Repeated games with exact regret, for Gymnasium and PettingZoo. Importing the package registers its environments."""

import time

import lazy_loader

from fair_envs.envs.registration import register_all

__version__ = "0.2.0"
_IMPORTED = time.time()  # experiments trust no stored result if our source is edited after this

# The public names are listed in __init__.pyi. Each loads on first use, so that importing needs no Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_all()
