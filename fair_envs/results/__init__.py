"""Results, and their tables and plots."""
