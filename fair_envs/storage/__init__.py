"""An experiment's results as data: its cells, its stored runs, its folder and its long table."""
