"""The `pursuit capture` commands."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from experiments import capture
from experiments.console import Json, Patience, Seed, new_app, note, print_json, print_table

app = new_app("Pacman capture the flag.")

TeamName = Annotated[
    str, typer.Option(metavar="TEAM", help="A team's name, with any +key=value, or file.py:Class.")
]
Layout = Annotated[
    str,
    typer.Option(metavar="FILE|random:SEED", help="A .lay file, a generated maze, or a fixed maze's name."),
]
Rules = Annotated[
    str, typer.Option(metavar="fixed|berkeley", help="berkeley keeps that engine's two quirks.")
]
Moves = Annotated[int, typer.Option(help="The move limit, for all four agents together.")]
TimeLimits = Annotated[bool, typer.Option("--time-limits", help="Forfeit by the contest's clock.")]


@app.command()
def play(
    red: TeamName = "baseline",
    blue: TeamName = "baseline",
    layout: Layout = "random:0",
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1,
    rules: Rules = "fixed",
    moves: Moves = 1200,
    time_limits: TimeLimits = False,
    patience: Patience = 10.0,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="game.nc", help="Record the first game here.")] = None,
    json: Json = False,
) -> None:
    """Play two teams against each other."""
    conditions = {"rules": rules, "moves": moves, "time_limits": time_limits, "patience": patience}
    with redirect_stdout(sys.stderr):  # what a user's team prints
        series = capture.play(red, blue, layout, games=games, seed=seed, out=out, **conditions)
    numbered = list(enumerate(series.results, 1))
    forfeits = [{"game": game, "side": r.forfeit, "reason": r.reason} for game, r in numbered if r.forfeit]
    if json:
        keys = ("red_wins", "blue_wins", "ties", "scores", "moves", "seeds")
        print_json({key: getattr(series, key) for key in keys} | {"forfeits": forfeits})
    else:
        rows = [
            (game, "red" if r.score > 0 else "blue" if r.score else "tie", f"{r.score:+}", r.moves, own_seed)
            for (game, r), own_seed in zip(numbered, series.seeds, strict=True)
        ]
        print_table(("game", "winner", "score", "moves", "seed"), rows, text_columns=2)
        print(f"red ({red}) won {series.red_wins}, blue ({blue}) won {series.blue_wins}, tied {series.ties}")
    for forfeit in forfeits:
        note("game {game}: {side} forfeits: {reason}".format_map(forfeit))


@app.command()
def verify(
    traces: Annotated[list[Path], typer.Argument(metavar="TRACE...", help="Games as .json or .json.gz.")],
    rules: Rules = "berkeley",
    json: Json = False,
) -> None:
    """Replay recorded games, and exit with 1 at the first state that differs."""
    verdicts = []
    for trace in traces:
        verdicts.append(verdict := capture.verify(trace, rules=rules))
        if not json:
            print(f"{trace}: {verdict.difference or f'all {verdict.moves} moves agree'}")
        if verdict.difference:
            break
    if json:
        print_json({"agree": not verdicts[-1].difference, "traces": [vars(verdict) for verdict in verdicts]})
    raise typer.Exit(1 if verdicts[-1].difference else 0)
