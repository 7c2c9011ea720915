"""The `pursuit chase` commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from experiments import chase
from experiments.cli.chase_options import AgentList, GraphIndex, HiddenList, many_games, world
from experiments.cli.console import Json, many_tasks, new_app, own_code, print_json, print_table, taking
from experiments.report.results import Outputs
from experiments.report.tables import ReportTable, records

app = new_app("Hunt a prey on a graph while a predator hunts you.")


def _report(experiment: Any, as_json: bool, **options: Any) -> None:
    from experiments.cli.chase_tables import report_results

    report_results(experiment(**options), options["out"], as_json)


@app.command()
@taking(many_games, many_tasks, own_code, world)
def run(agents: AgentList = "1-8", hidden: HiddenList = None, as_json: Json = False, **options: Any) -> None:
    """Play many games with each agent, and compare their win rates."""
    _report(chase.run, as_json, agents=agents, hidden=hidden, **options)


@app.command()
@taking(own_code, world)
def play(
    agent: Annotated[str, Option(metavar="NAME", help="1 to 8, planner or file.py:Class.")],
    hidden: Annotated[
        str | None, Option(metavar="SETTING", help="none, prey, predator or both.", show_default="both")
    ] = None,
    graph_index: GraphIndex = 0,
    game: Annotated[int, Option(help="Which game on that graph, from 0.")] = 0,
    positions: Annotated[
        str | None, Option(metavar="AGENT,PREY,PREDATOR", help="Start on these nodes.", show_default="random")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Store the game, and its heat map beside it.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play one game, and show what the agent believed."""
    from experiments.cli.chase_tables import report_game

    outputs = Outputs(out, out and out.parent / f"{out.stem}.png", chase.draw_game)
    record = chase.play(
        agent, hidden=hidden, graph_index=graph_index, game=game, positions=positions, **options
    )
    report_game(outputs.save(record), as_json)
    if not as_json:
        print(f"Wrote {out}, {outputs.picture}" if out else "Add --out game.nc for its beliefs and heat map.")


@app.command()
@taking(many_games, many_tasks, own_code, world)
def sweep(
    vary: Annotated[
        str, Option(metavar="PARAMETER=V1,V2,…", help="Such as distraction, false-negative or nodes.")
    ],
    agents: AgentList = "1-8",
    hidden: HiddenList = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Repeat a run for each value of one parameter."""
    _report(chase.sweep, as_json, vary=vary, agents=agents, hidden=hidden, **options)


@app.command()
@taking(many_games, many_tasks, own_code, world)
def drone(agents: AgentList = "7,8,planner", as_json: Json = False, **options: Any) -> None:
    """Show what a defective drone costs, ignored and allowed for. The default defect is 10% misses."""
    _report(chase.drone, as_json, agents=agents, **options)


@app.command()
@taking(world)
def solve(
    graph_index: GraphIndex = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE.nc", help="Store the values of every state and move.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find the optimal policy with nothing hidden."""
    values = chase.solve(graph_index=graph_index, out=out, **options).attrs
    names = "win_probability", "endless_probability", "expected_rounds", "worst_expected_rounds"
    figures = {name: values[name] for name in names}
    if as_json:
        print_json(figures)
        return
    if not figures["endless_probability"]:
        del figures["endless_probability"]
    print_table(
        ["optimal play", ""], [(name.replace("_", " "), f"{value:.6f}") for name, value in figures.items()]
    )
    if out is not None:
        print(f"\nWrote {out}")


@app.command()
@taking(own_code, world)
def exact(agents: AgentList, graph_index: GraphIndex = 0, as_json: Json = False, **options: Any) -> None:
    """Compute, without sampling, the results of memoryless agents that see everything."""
    rows = records(chase.exact(agents, graph_index=graph_index, **options))
    if as_json:
        print_json({"results": rows})
        return
    columns = {"win probability": "{win_probability:.6f}", "expected rounds": "{expected_rounds:.4f}"}
    print_table(*ReportTable.of(rows, {"agent": "{agent}"} | columns))
