"""The `pursuit evacuate` commands."""

from experiments.console import new_app

app = new_app("Bring people to shelter before the hurricane.")
