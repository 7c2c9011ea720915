"""What every command shares: --version, --options, and tables on a narrow terminal."""

import io
import json
import shutil
import sys
import time
from pathlib import Path

import pytest
from typer.main import get_command

from experiments.cli.app import app
from experiments.cli.console import print_table
from model.support import terminal

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_version(pursuit):
    assert pursuit("--version") == (0, "pursuit 0.3.0\n", "")


def test_every_command_takes_a_file_of_options():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    assert all(
        any("--options" in each.opts for each in command.params) for command in commands(get_command(app))
    )


@pytest.fixture
def story(pursuit):
    """Writes story/s.toml, beside a scenario and an agent."""
    shutil.copytree(EXAMPLES / "evacuation", "story")
    return lambda text: Path("story/s.toml").write_text(text) and ("--options", "story/s.toml")


def test_a_file_gives_what_typing_would_with_paths_from_its_own_folder(pursuit, story):
    agent = Path("story/my_agent.py").read_text().partition("class ")[2].partition(":")[0]
    options = story(f"""
        file = "village.txt"
        agent = ["greedy", "my_agent.py:{agent}:5"]
        k = 0.25
        max_steps = 50
        workers = 1
        json = true
        map = "pictures/routes.svg"
    """)
    typed = (
        f"story/village.txt --agent greedy --agent story/my_agent.py:{agent}:5 --k 0.25 --workers 1 --json"
    )
    expected = pursuit("evacuate", "run", *typed.split())
    assert pursuit("evacuate", "run", *options) == expected and expected.status == 0
    assert Path("story/pictures/routes.svg").exists()
    overridden = json.loads(pursuit("evacuate", "run", "--agent", "vandal", *options).out)
    assert [each["name"] for each in overridden["agents"]] == ["vandal"]


def test_one_file_serves_several_commands(pursuit, story):
    options = story("""
        k = 1
        json = true
        [evacuate.compare]
        files = ["village.txt"]
        agents = ["greedy", "vandal"]
        f = [-1, -2]
        k = 0
        [track]
        smooth = true
    """)
    typed = ["story/village.txt", "--agents", "greedy,vandal", "--f", "-1,-2", "--json"]
    assert pursuit("evacuate", "compare", *options) == pursuit("evacuate", "compare", *typed)
    run = "evacuate", "run", "story/village.txt", "--agent", "greedy"
    assert pursuit(*run, *options) == pursuit(*run, "--k", 1, "--json") != pursuit(*run, "--json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed 1", "expected TOML"),
        ("sed = 1", "did you mean seed?"),
        ("searchers = 1", "no option 'searchers'"),
        ("[evacuate.rum]\nseed = 1", "no option 'rum'"),
        ("seed = 2.5", "seed = 2.5: "),
        ("seed = true", "seed = True: "),
        ("seed = [1, 2]", "seed = [1, 2]: "),
        ("seed = -1", "--seed must be"),
        ('show = "perhaps"', "show = 'perhaps': "),
        ('agent = "nobody"', "unknown agent 'nobody'"),
        ("max-steps = 1\nmax_steps = 2", "given twice"),
        ('out = ["a.nc", "b.nc"]', "expected one name"),
    ],
)
def test_a_bad_file_gets_one_message_with_its_name(pursuit, story, text, cause):
    agent = () if "agent" in text else ("--agent", "greedy")
    status, out, err = pursuit("evacuate", "run", "story/village.txt", *agent, *story(text))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"error: {Path('story/s.toml')}: ") and cause in err


def test_a_bad_value_that_was_typed_is_not_blamed_on_the_file(pursuit, story):
    assert "toml" not in pursuit("evacuate", "generate", "--seed", -1, *story("seed = 1")).err


def test_the_file_is_an_input(pursuit, story):
    outcome = pursuit("evacuate", "generate", *story('out = "s.toml"'), "--overwrite")
    assert outcome.status == 2 and "is also an input" in outcome.err


@pytest.mark.parametrize("length", [5, 20, 30, 45, 70])
def test_no_name_or_number_is_broken_at_80_columns(monkeypatch, capsys, length):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    names = [letter * length for letter in "ABC"]
    numbers = ["1,200", "17", "183", "85.7%", "80.1% to 90.0%", "+12.5"]
    header = ["team", "opponent", "wins", "ties", "losses", "won", "95% interval", "mean score"]
    print_table(header, [[names[0], other, *numbers] for other in names[1:]], 2)
    lines = capsys.readouterr().out.splitlines()
    assert all(any(cell in line for line in lines) for cell in names)
    assert all(sum(cell in line for line in lines) == 2 for cell in numbers)
    assert not any("…" in line for line in lines)
    assert length == 70 or max(map(len, lines)) <= 80


def test_a_heading_of_two_lines_is_as_wide_as_the_longer(capsys):
    print_table(["agent", "predator\nknown"], [["8", "56%"]])
    assert max(map(len, capsys.readouterr().out.splitlines())) == len("agent  predator")


def test_a_clock_runs_during_a_long_step_and_gives_way_to_a_bar(monkeypatch):
    def wait_for(text):
        for _ in range(1000):
            if text in screen.getvalue():
                return
            time.sleep(0.01)
        pytest.fail(f"{text!r} was never shown")

    monkeypatch.setattr(terminal, "is_watched", lambda: True)
    monkeypatch.setattr(terminal, "_REFRESH_SECONDS", 0.01)
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    with terminal.progress(doing="Thinking"):
        wait_for("Thinking, 00:0")
        with terminal.progress(2) as advance:
            advance()
            wait_for("Playing  50%")
    assert "\n" not in screen.getvalue()
