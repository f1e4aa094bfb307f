"""Game files. A format maps between text and a family's name with its constructor's arguments."""

from fair_envs.formats.files import SUFFIXES, read, reading_options, write
from fair_envs.formats.frames import is_frame

__all__ = ["SUFFIXES", "is_frame", "read", "reading_options", "write"]
