"""The `pursuit chase` commands."""

from experiments.console import new_app

app = new_app("Hunt a prey on a graph while a predator hunts you.")
