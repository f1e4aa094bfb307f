"""Players to measure learners against, listed in __init__.pyi. The informed ones know what no learner may."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
