"""Argument parsing. Each command is a module with `add_arguments` and `run`."""
