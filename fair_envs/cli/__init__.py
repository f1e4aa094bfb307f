"""The `fair-envs` command."""
