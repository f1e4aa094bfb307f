"""Playing whole matches."""
