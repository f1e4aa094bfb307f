"""One module a command. Its docstring is the help, `configure(parser)` adds its arguments, and `run(arguments)`
does the work and may return an exit status. Heavy imports go inside `run`, so that `--help` answers at once.
"""
