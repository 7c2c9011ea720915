"""Every command, and how a line runs one. Their modules import their heavy libraries only when they run."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Exit, Option
from typer.main import get_command

from experiments.cli.capture import app as capture
from experiments.cli.chase import app as chase
from experiments.cli.console import new_app, set_up_output, with_flags
from experiments.cli.evacuation import app as evacuate
from experiments.cli.search import app as search
from experiments.cli.show import app as replay
from experiments.cli.tracking import app as tracking
from model.errors import InputError
from model.support.formats import VERSION
from model.support.terminal import note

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


def run(program: str | None, commands: Sequence[str]) -> None:
    """Run the command line, as `main` describes. Bad input ends it with one message and status 2."""
    set_up_output()
    try:
        if program and commands:
            _run_one_of(commands, program)
        else:
            app(prog_name=program)
    except InputError as error:
        note(f"error: {with_flags(str(error))}")
        sys.exit(2)


def _run_one_of(commands: Sequence[str], program: str) -> None:
    """The first, unless there are several and the line begins with the name of one."""
    root: Any = get_command(app)
    first, *others = commands
    if others and len(sys.argv) > 1 and sys.argv[1] in commands:
        name = sys.argv.pop(1)
        command = root.commands[name]
        program = f"{program} {name}"
    else:
        command = root.commands[first]
        if others:
            command.epilog = f"For the other commands, begin with {' or '.join(others)}."
    # The root adds nothing to the usage line, but a file of options finds its [headings] from there.
    command.main(prog_name=program, parent=root.context_class(root, info_name=""))
