"""Every command. Their modules import their heavy libraries only when they run."""

from typing import Annotated

from typer import Exit, Option

from experiments.cli.capture import app as capture
from experiments.cli.chase import app as chase
from experiments.cli.console import new_app
from experiments.cli.evacuation import app as evacuate
from experiments.cli.search import app as search
from experiments.cli.show import app as replay
from experiments.cli.tracking import app as tracking
from model.support.formats import VERSION

app = new_app("Find and outwit things that move unseen on a graph.")
app.add_typer(chase, name="chase")
app.add_typer(capture, name="capture")
app.add_typer(evacuate, name="evacuate")
app.add_typer(tracking)
app.add_typer(search)
app.add_typer(replay)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pursuit {VERSION}")
        raise Exit


@app.callback()
def _own_options(
    version: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    pass
