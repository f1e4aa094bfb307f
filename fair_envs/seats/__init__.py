"""Seats: what a player may know, and how an agent is connected to a match or driven outside one."""
