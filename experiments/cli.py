"""The `pursuit` command. Command modules import their heavy libraries only when they run."""

from experiments.capture.cli import app as capture
from experiments.chase.cli import app as chase
from experiments.console import new_app, run_app
from experiments.evacuation.cli import app as evacuate
from experiments.replay.cli import app as replay
from experiments.tracking.cli import app as tracking

app = new_app("Find and outwit things that move unseen on a graph.")
app.add_typer(chase, name="chase")
app.add_typer(capture, name="capture")
app.add_typer(evacuate, name="evacuate")
app.add_typer(tracking)
app.add_typer(replay)


def main() -> None:
    run_app(app)
