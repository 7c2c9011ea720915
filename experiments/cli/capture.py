"""The `pursuit capture` commands."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from experiments import capture
from experiments.capture.options import (
    TEAM_HELP,
    ExportOptions,
    GameOptions,
    PlayOptions,
    TournamentOptions,
    TrackerOptions,
    TrainingOptions,
)
from experiments.cli.console import Json, new_app, note, print_json, print_summary, print_table, taking
from model.errors import InputError
from model.support.terminal import progress

app = new_app("Pacman capture the flag.")

TeamName = Annotated[str, Option(metavar="TEAM", help=TEAM_HELP)]
Layout = Annotated[
    str,
    Option(metavar="FILE|random:SEED", help="A .lay file, a generated maze, or a fixed maze's name."),
]


@app.command()
@taking(PlayOptions)
def play(
    red: TeamName = "baseline",
    blue: TeamName = "baseline",
    layout: Layout = "random:0",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play two teams against each other."""
    with progress():
        series = capture.play(red, blue, layout, **options)
    numbered = list(enumerate(series.results, 1))
    forfeits = [{"game": game, "side": r.forfeit, "reason": r.reason} for game, r in numbered if r.forfeit]
    if as_json:
        keys = ("red_wins", "blue_wins", "ties", "scores", "moves", "seeds")
        print_json({key: getattr(series, key) for key in keys} | {"forfeits": forfeits})
    else:
        rows = [
            (game, _winner(r.score, r.forfeit), r.score, r.moves, own_seed)
            for (game, r), own_seed in zip(numbered, series.seeds, strict=True)
        ]
        print_table(("game", "winner", "score", "moves", "seed"), rows, text_columns=2)
        wins = f"red ({red}) won {series.red_wins}, blue ({blue}) won {series.blue_wins}, tied {series.ties}"
        print(f"{wins}; {len(forfeits)} by forfeit" if forfeits else wins)
    for forfeit in forfeits:
        note("game {game}: {side} forfeits: {reason}".format_map(forfeit))


def _winner(score: int, forfeit: str) -> str:
    winner = "red" if score > 0 else "blue" if score else "neither" if forfeit else "tie"
    return f"{winner}, by forfeit" if forfeit else winner


@app.command()
def verify(
    traces: Annotated[list[Path], Argument(metavar="TRACE...", help="Games as .json or .json.gz.")],
    rules: Annotated[str, Option(metavar="fixed|berkeley", help="The rules to replay by.")] = "berkeley",
    as_json: Json = False,
) -> None:
    """Replay recorded games, and exit with 1 at the first state that differs."""
    verdicts = []
    for trace in traces:
        with progress(doing="Replaying"):
            verdict = capture.verify(trace, rules=rules)
        verdicts.append(verdict)
        if not as_json:
            print(f"{trace}: {verdict.difference or f'all {verdict.moves} moves agree'}")
        if verdict.difference:
            break
    if as_json:
        print_json({"agree": not verdicts[-1].difference, "traces": [vars(verdict) for verdict in verdicts]})
    raise Exit(1 if verdicts[-1].difference else 0)


@app.command()
@taking(TournamentOptions)
def tournament(
    teams: Annotated[
        str,
        Option(metavar="LIST", help="Teams, folders of team files or all, with commas between them."),
    ],
    more_layouts: Annotated[list[str] | None, Argument(hidden=True, metavar="LAYOUT")] = None,
    layouts: Annotated[
        list[str] | None,
        Option(
            metavar="N|FILE...", help="Any of: a count of random mazes, layouts, fixed.", show_default="100"
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play a round robin, and rate the teams."""
    if more_layouts and not layouts:
        raise InputError(
            f"unexpected {more_layouts[0]!r}; put commas between teams, and layouts after --layouts"
        )
    words = [*(layouts or ["100"]), *(more_layouts or [])]
    mazes = [part for word in words for part in ([word] if os.path.isfile(word) else word.split(",")) if part]
    with progress():
        results = capture.tournament(teams, mazes, **options)
    from experiments.capture.report import game_rows, pair_rows, rating_rows, standings

    if as_json:
        print_json(
            {"ratings": rating_rows(results), "pairs": pair_rows(results), "games": game_rows(results)}
        )
    else:
        print_summary(standings(results))


@app.command()
@taking(TrainingOptions)
def train(
    out: Annotated[Path, Option(metavar="weights.json", help="The curve is drawn beside it.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn the Q-learning attacker's weights by play."""
    with progress():
        result = capture.train(out=out, **options)
    from experiments.capture.report import training_summary
    from experiments.capture.training import curve_path, summarise_training

    if as_json:
        print_json(summarise_training(result))
        return
    print_summary(training_summary(result))
    print(f"wrote {out} and {curve_path(out)}; play them as qlearning+weights={out}")


@app.command()
@taking(TrackerOptions)
def trackers(as_json: Json = False, **options: Any) -> None:
    """Compare the trackers' errors, and check the exact one's calibration."""
    with progress():
        study = capture.compare_trackers(**options)
    if as_json:
        print_json({name: variable.values for name, variable in study.variables.items()})
        return
    from experiments.capture.report import tracker_summary

    print_summary(tracker_summary(study))


@app.command()
@taking(GameOptions)
def values(
    move: Annotated[int, Option(help="Look at its first turn once this many moves have been made.")],
    out: Annotated[Path, Option(metavar="figure.png", help="The picture.")],
    red: TeamName = "hybrid",
    blue: TeamName = "baseline",
    layout: Layout = "random:0",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Draw a value-iteration attacker's rewards and values."""
    with progress():
        snapshot = capture.values(red, blue, layout, move=move, out=out, **options)
    if as_json:
        print_json(snapshot.attrs | {name: snapshot[name].values for name in ("reward", "value")})
    else:
        print("after move {move}, agent {mover} goes {action}; wrote {out}".format(out=out, **snapshot.attrs))


@app.command()
@taking(ExportOptions)
def export(
    team: Annotated[str, Argument(help=TEAM_HELP)],
    out: Annotated[
        Path | None,
        Option(metavar="FILE.py", help="The file to write.", show_default="myTeam.py, or my_team.py"),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write a team file that plays in the contest engine of UC Berkeley or UPF."""
    with progress(doing="Compiling the team"), redirect_stdout(sys.stderr):  # a user's team may print
        path = capture.export(team, out, **options)
    if as_json:
        print_json({"team": team, "out": str(path)})
    else:
        print(f"Wrote {path}. In the engine's folder: python capture.py -r {path.absolute()}")
        note("if this is for a course, that course's rules on outside code apply")
