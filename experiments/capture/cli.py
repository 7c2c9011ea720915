"""The `pursuit capture` commands."""

from experiments.console import new_app

app = new_app("Pacman capture the flag.")
