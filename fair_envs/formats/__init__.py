"""Game files. A format maps between text and a family's name with its constructor's arguments."""

from fair_envs.formats.files import SUFFIXES, read, reading_options, write

__all__ = ["SUFFIXES", "read", "reading_options", "write"]
