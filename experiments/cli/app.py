"""Every command. Their modules import their heavy libraries only when they run."""

from experiments.cli.capture import app as capture
from experiments.cli.chase import app as chase
from experiments.cli.console import new_app
from experiments.cli.evacuation import app as evacuate
from experiments.cli.search import app as search
from experiments.cli.show import app as replay
from experiments.cli.tracking import app as tracking

app = new_app("Find and outwit things that move unseen on a graph.")
app.add_typer(chase, name="chase")
app.add_typer(capture, name="capture")
app.add_typer(evacuate, name="evacuate")
app.add_typer(tracking)
app.add_typer(search)
app.add_typer(replay)
