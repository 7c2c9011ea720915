"""Files that the first release stored. Every later release must show them, so they are never made again."""

from pathlib import Path

import networkx as nx

from experiments.output.storage import load_dataset

STORED = Path(__file__).parent / "stored"
NAMES = sorted(path.stem for path in STORED.glob("*.nc"))
PLAYABLE = ["beliefs", "capture-game", "chase-game", "evacuation-game", "evacuation-run"]
MARKUP = ["<b>bold</b>", "</script>", "$x$", "$\\oops{$", "<!--", '"&amp;', "${title}", "{0}"]


def path(name):
    return STORED / f"{name}.nc"


def sample(name):
    return load_dataset(path(name))


def markup_beliefs():
    from inference import track

    log = {"round": [1, 2], "agent": MARKUP[:2], "survey": MARKUP[3:5], "found": [False, True]}
    return track(nx.cycle_graph(MARKUP), log, path=True).assign_attrs(graph=MARKUP[1] + MARKUP[0])
