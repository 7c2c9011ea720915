"""The `pursuit track` and `pursuit check` commands."""

from experiments.console import new_app

app = new_app("Track a target from your own log, or check your own filter.")
