"""The `pursuit track`, `pursuit check` and `pursuit particles` commands."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from experiments import tracking
from experiments.cli.console import (
    Json,
    new_app,
    print_json,
    print_summary,
    read_numbers,
    taking,
)
from experiments.report.outputs import PICTURES, Outputs
from experiments.report.results import records
from experiments.report.storage import check_writable
from experiments.runner.options import ClusterOptions, HostOptions, SeedOption
from model.evidence import Evidence
from model.keywords import GameKeywords, MapKeywords, ModelKeywords
from model.support.options import only
from model.support.terminal import progress

app = new_app("Track a target from your own log, or check your own filter.")

# A job within both of these runs in less time uncompiled than compiling takes.
_BRIEF_STATES = 50
_BRIEF_LOG = 1000  # bytes

Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.")]


@app.command()
@taking(ModelKeywords, Evidence, SeedOption)
def track(
    graph: Annotated[Path, Argument(metavar="GRAPH", help="A graph file, or a map.")],
    log: Annotated[
        Path | None,
        Argument(metavar="[LOG]", help="A table of round,agent,survey,found or time,lat,lon,found."),
    ] = None,
    smooth: Annotated[bool, Option("--smooth", help="Condition every round on the whole log.")] = False,
    particles: Annotated[int | None, Option(metavar="N", help="Estimate with a particle filter.")] = None,
    fit: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="First estimate some parameters, such as stay,false-negative; or the whole transition.",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Save it as .nc, .html, .gif or a picture, or the end as .geojson or .csv. May be repeated.",
        ),
    ] = None,
    plot: Plot = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Work out where a hidden target is, from a log of where you looked."""
    from experiments.tracking.results import SUFFIXES

    suffixes = {check_writable(path, *SUFFIXES).suffix.lower() for path in out or []}
    picture = Outputs(picture=plot, draw=lambda beliefs: tracking.draw_beliefs(beliefs))
    import inference
    from experiments.cli import tracking_tables
    from model.compiled import probably_brief
    from model.observations import model_and_evidence

    seed = options.pop("seed", 0)
    model, evidence = model_and_evidence(graph, log, options)
    if ".geojson" in suffixes:
        _ = model.space.plane  # refuses a map without coordinates, before the long work
    fitted = None
    if fit is not None:
        with progress(doing="Fitting"):
            fitted = inference.fit(model, evidence, fit)
        tracking_tables.note_unfitted(fitted)
        model = model.given(fitted)
    # A map shows only the last belief, where a heat map shows them all.
    drawn = plot or suffixes.intersection(PICTURES)
    played = suffixes & {".nc", ".gif", ".html"}
    whole = bool(json or smooth or played or (drawn and model.graph.coordinates is None))
    settings = {"smooth": smooth, "path": whole, "history": whole, "particles": particles, "seed": seed}
    job = partial(inference.track, model, evidence, **settings)
    is_small = not (model.priors or particles) and model.chain.states <= _BRIEF_STATES
    is_short = log is not None and log.is_file() and log.stat().st_size <= _BRIEF_LOG
    beliefs = probably_brief(job) if is_small and is_short else job()
    beliefs.attrs |= {} if fit is None else {"fit": fit}
    for path in out or []:
        tracking.save_beliefs(beliefs, path)
    picture.save(beliefs)
    if json:
        tracking_tables.print_beliefs_json(beliefs, fitted)
        return
    if fitted is not None:
        tracking_tables.print_fit(fitted)
    tracking_tables.print_beliefs(model, beliefs)


@app.command()
@taking(GameKeywords, SeedOption, HostOptions)
def check(
    filter: Annotated[str, Argument(metavar="file.py:Class", help="Your filter.")],
    tolerance: Annotated[float, Option(help="The largest difference in a probability to let pass.")] = 1e-9,
    json: Json = False,
    **options: Any,
) -> None:
    """Check your own filter against the exact one.

    If they differ, print the smallest game that shows it, and exit with status 1.
    """
    from experiments.cli.check_tables import print_verdict, verdict_document

    verdict = tracking.check(filter, tolerance=tolerance, **options)
    if json:
        print_json(verdict_document(verdict))
    else:
        print_verdict(verdict)
    raise Exit(0 if verdict.passed else 1)


@app.command()
@taking(GameKeywords, MapKeywords, SeedOption, ClusterOptions)
def particles(
    graph: Annotated[
        Path | None, Option(metavar="FILE", help="A graph file.", show_default="a ring of 50 nodes")
    ] = None,
    counts: Annotated[
        str, Option(metavar="LIST", help="Numbers of particles.")
    ] = "10,30,100,300,1000,3000,10000",
    games: Annotated[int, Option(help="Simulated games.")] = 30,
    rounds: Annotated[int, Option(help="The most rounds in a game.")] = 50,
    out: Annotated[Path | None, Option(metavar="FILE.nc", help="Save the result as netCDF.")] = None,
    plot: Plot = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Measure the particle filter's error as its particles grow."""
    from experiments.tracking.report import error_summary
    from model.io.graph_files import read_graph

    outputs = Outputs(out, plot, lambda errors: tracking.draw_particle_error(errors))
    numbers = read_numbers(counts, "--counts must be whole numbers with commas between")
    options |= {"games": games, "rounds": rounds}
    reading = {name: options.pop(name) for name in only(options, MapKeywords)}
    errors = tracking.particle_error(graph and read_graph(graph, **reading), particles=numbers, **options)
    means = records(outputs.save(errors.assign_attrs(graph=str(graph or "ring"))).mean("game"))
    if json:
        print_json({"results": means})
        return
    print_summary(error_summary(errors))
