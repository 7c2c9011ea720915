"""What `python -m benchmarks` runs. In each text, SIZE stands for the size."""

from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).parent.parent / "examples"


class Case(NamedTuple):
    name: str
    interface: str
    usual: int
    unit: str
    text: str  # the arguments of `pursuit`, or a script that starts with "from"

    def arguments(self, size: int) -> list[str]:
        text = self.text.strip().replace("SIZE", str(size))
        if text.startswith("from"):
            return ["-c", text]
        return ["-c", "from experiments.cli.main import main; main()", *text.split()]


def chosen(cases: list[Case], words: list[str]) -> list[Case]:
    return [case for case in cases if any(word in f"{case.name} {case.interface}" for word in words or [""])]


INPUTS = """
from pathlib import Path
from experiments import capture, chase, evacuation, tracking
from model.chase.ring import ring_with_chords

graph = ring_with_chords(500).to_networkx()
Path("graph.txt").write_text("".join(f"{a} {b}\\n" for a, b in graph.edges))
for rounds in (5000, 50000):
    log = tracking.simulate(graph, rounds, observer=False, false_negative=0.1)
    log[["round", "survey", "found"]].to_csv(f"log{rounds}.csv", index=False)
for nodes in (10_000, 100_000):
    rows = "".join(f"{node},{(node + step) % nodes},100\\n" for node in range(nodes) for step in (1, 100))
    Path(f"roads{nodes}.csv").write_text("from,to,length\\n" + rows)
for minutes in (180, 1800):
    Path(f"minutes{minutes}.csv").write_text(f"round,survey,range,found\\n1,122,50,yes\\n{minutes},138,200,no")
for side in (20, 200):  # a raw extract of side × 20 junctions, 100 m apart
    spots = [(x, y) for x in range(side) for y in range(20)]
    text = "".join(f'<node id="{x * 20 + y + 1}" lon="{x / 700}" lat="{50 + y / 1100}"/>' for x, y in spots)
    lines = [range(x * 20, x * 20 + 20) for x in range(side)] + [range(y, side * 20, 20) for y in range(20)]
    for way, line in enumerate(lines, 1):
        nodes = "".join(f'<nd ref="{node + 1}"/>' for node in line)
        text += f'<way id="{way}">{nodes}<tag k="highway" v="residential"/></way>'
    Path(f"streets{side * 20}.osm").write_text(f'<osm version="0.6">{text}</osm>')
for vertices in (30, 300):
    town = evacuation.generate(vertices, sites=vertices // 10 + 5)
    Path(f"town{vertices}.txt").write_text(evacuation.format_scenario(town))
for vertices in (100, 1000):
    delta = evacuation.generate(vertices, sites=vertices // 10, floods=0.2)
    Path(f"delta{vertices}.txt").write_text(evacuation.format_scenario(delta))
for nodes in (50, 500):
    chase.play(8, nodes=nodes, out=f"game{nodes}.nc")
"""

_GYMNASIUM = """
from experiments.chase import ChaseEnv
env = ChaseEnv()
seen, _ = env.reset(seed=0)
for _ in range(SIZE):
    seen, _, ended, timed_out, _ = env.step(seen["action_mask"].argmax())
    if ended or timed_out:
        seen, _ = env.reset()
"""
_VECTOR = """
from experiments.chase import ChaseVectorEnv
envs = ChaseVectorEnv(32)
seen, _ = envs.reset(seed=0)
for _ in range(SIZE // 32):
    seen, *_ = envs.step(seen["action_mask"].argmax(axis=1))
"""
_PETTINGZOO = """
from experiments.capture import CaptureEnv
env = CaptureEnv("random:0")
for game in range(SIZE):
    env.reset(seed=game)
    for _ in env.agent_iter():
        seen, _, ended, _, _ = env.last()
        env.step(None if ended else seen["action_mask"].argmax())
"""
_ONLINE = """
from inference import Tracker
tracker = Tracker("graph.txt", false_negative=0.1)
for step in range(SIZE):
    tracker.observe_survey(step % 500 + 1, False)
    tracker.predict()
"""
_ARRAYS = """
from inference import hmm_filter, transition_matrix
import numpy as np, scipy.sparse
matrix = scipy.sparse.csr_array(transition_matrix("graph.txt").values)
hmm_filter(np.full(500, 1 / 500), matrix, np.random.default_rng(0).normal(size=(SIZE, 500)))
"""
_POSTERIOR = """
from inference import posterior
from model import Between
posterior("graph.txt", "logSIZE.csv", stay=Between(0, 1), false_negative=Between(0, 1))
"""
_MANY_LOGS = """
from experiments.tracking import simulate
from inference import posterior
from model import Between, Model
import networkx as nx
model = Model(nx.random_regular_graph(3, 60, seed=2), target="predator", false_negative=0.2)
games = [simulate(model, 30, seed=seed) for seed in range(SIZE)]
posterior(model, games, distraction=Between(0, 1), false_negative=Between(0, 1))
"""
_CLUES = """
from inference import track
track("graph.txt", [{"round": 100 + 9 * clue, "survey": 1 + clue, "found": "clue"} for clue in range(SIZE)])
"""
_TEAM = """
from experiments.search import plan
story = {"start": "54.0023,2.9938", "since": "14:00", "until": "15:00", "duration": "30min"}
plan("town.osm", searchers=[130] * SIZE, workers=1, **story)
"""
_SCORE = """
from experiments.tracking import simulate
from inference import score, track
log = simulate("graph.txt", SIZE, observer=False, false_negative=0.1)
score(track("graph.txt", log, false_negative=0.1), log)
"""
_LOST = "streetsSIZE.osm --start 50.009,0.014 --since 14:00 --until 17:00 --distances 0.3,1.1,3.2,12.6"
_ROUTES = "--searchers 50.009,0.014 --searchers 50.009,0.014 --duration 30min --workers 1 --out plan.html"
_TRACK = "graph.txt logSIZE.csv --false-negative 0.1"
_SEARCH = "--searchers 1,200 --rounds SIZE --false-negative 0.2 --workers 1"
_STREET_SEARCH = (
    "search town.graphml --searchers 122,122,138 --rounds SIZE --transition walk --speed 4 --range 50 "
    "--false-negative 0.2 --workers 1 --out routes.gpx --out routes.png"
)
_LOG = "'graph.txt', 'logSIZE.csv'"
_TEAMS = "baseline,astar,hybrid"


def inference_script(function: str, files: str, arguments: str) -> str:
    return f"from inference import {function}; {function}({files}, {arguments}, false_negative=0.1)"


CASES = [
    Case("chase run", "command", 100, "graphs", "chase run --graphs SIZE --workers 1 --out run --overwrite"),
    Case(
        "chase run",
        "Python",
        1000,
        "games",
        "from experiments import chase; chase.run(graphs=10, games=SIZE, workers=1)",
    ),
    Case(
        "chase run",
        "own agent",
        10,
        "graphs",
        "chase run --agents cautious_agent.py:Cautious --hidden both --graphs SIZE --games 100 --workers 1",
    ),
    Case(
        "chase planner",
        "command",
        50,
        "nodes",
        "chase run --agents planner --graphs 1 --games 100 --nodes SIZE",
    ),
    Case("chase play", "command", 50, "nodes", "chase play --agent 8 --nodes SIZE --out game.nc"),
    Case(
        "chase play",
        "Python",
        100,
        "games",
        "from experiments import chase; [chase.play(7, game=game) for game in range(SIZE)]",
    ),
    Case("chase play", "Gymnasium", 100_000, "steps", _GYMNASIUM),
    Case("chase play", "vector", 1_000_000, "steps", _VECTOR),
    Case(
        "chase run",
        "command, other motions",
        10,
        "graphs",
        "chase run --prey flee --predator pursue+stay=0.2 --range 1 --graphs SIZE --workers 1",
    ),
    Case(
        "chase sweep",
        "command",
        10,
        "graphs",
        "chase sweep --vary distraction=0,0.4,0.8 --agents 5 --graphs SIZE --workers 1",
    ),
    Case(
        "chase run",
        "command, prior",
        10,
        "graphs",
        "chase run --agents 8 --assume distraction=0..1 --graphs SIZE --workers 1",
    ),
    Case(
        "chase cross",
        "command",
        5,
        "graphs",
        "chase cross --vary distraction=0.1,0.7 --agents 8 --graphs SIZE --workers 1",
    ),
    Case(
        "chase run",
        "command, wrong model",
        10,
        "graphs",
        "chase run --assume distraction=0 --graphs SIZE --workers 1",
    ),
    Case("chase export", "command", 5, "nodes", "chase export --nodes SIZE --out game.pomdpx"),
    Case("chase solve", "command", 15, "nodes", "chase solve --nodes SIZE"),
    Case("chase exact", "command", 10, "nodes", "chase exact --agents 1 --nodes SIZE"),
    Case("track", "command", 5000, "rounds", f"track {_TRACK} --smooth --out beliefs.nc"),
    Case("track", "command, JSON", 5000, "rounds", f"track {_TRACK} --json"),
    Case("track", "command, particles", 5000, "rounds", f"track {_TRACK} --particles 1000"),
    Case("track", "command, fit", 5000, "rounds", f"track {_TRACK} --fit false-negative"),
    Case(
        "track",
        "Python",
        5000,
        "rounds",
        "from inference import track; track('graph.txt', 'logSIZE.csv', false_negative=0.1)",
    ),
    Case(
        "read a graph",
        "Python",
        10_000,
        "nodes",
        "from model.io.graph_files import read_graph; read_graph('roadsSIZE.csv')",
    ),
    Case(
        "track",
        "command, street map",
        180,
        "minutes",
        "track town.graphml minutesSIZE.csv --transition walk --speed 4 --out town.geojson --plot town.png",
    ),
    Case("track", "Python, online", 100_000, "rounds", _ONLINE),
    Case("sample_paths", "Python", 5000, "rounds", inference_script("sample_paths", _LOG, "100")),
    Case(
        "visit_probability", "Python", 5000, "rounds", inference_script("visit_probability", _LOG, "[1, 2]")
    ),
    Case(
        "fit a transition",
        "Python",
        5000,
        "rounds",
        inference_script("fit", _LOG, "'transition', iterations=20"),
    ),
    Case("track", "command, prior", 5000, "rounds", f"track {_TRACK} --transition walk+stay=0..1"),
    Case("track", "command, mixture", 5000, "rounds", f"track {_TRACK} --transition walk --transition still"),
    Case("track", "command, person", 400, "junctions", f"track {_LOST} --out lost.geojson"),
    Case("hmm_filter", "Python", 5000, "rounds", _ARRAYS),
    Case("posterior", "Python", 5000, "rounds", _POSTERIOR),
    Case("posterior", "Python, many logs", 200, "games", _MANY_LOGS),
    Case("track", "Python, clues", 1, "clues", _CLUES),
    Case("simulate and score", "Python", 5000, "rounds", _SCORE),
    Case("search", "command, person", 400, "junctions", f"search {_LOST} {_ROUTES}"),
    Case("search", "Python, large team", 3, "searchers", _TEAM),
    Case("search", "command", 10, "rounds", f"search graph.txt {_SEARCH}"),
    Case("search", "command, fleeing", 10, "rounds", f"search graph.txt {_SEARCH} --transition flee"),
    Case("search", "command, street map", 12, "rounds", _STREET_SEARCH),
    Case(
        "search",
        "Python",
        10,
        "rounds",
        "from experiments.search import plan; plan('graph.txt', searchers=[1], rounds=SIZE, workers=1)",
    ),
    Case(
        "check",
        "own filter",
        1,
        "runs",
        "from experiments.tracking import check; [check('filters.py:Right') for _ in range(SIZE)]",
    ),
    Case("evacuate astar", "command", 30, "vertices", "evacuate run townSIZE.txt --agent astar --k 0.25"),
    Case(
        "evacuate realtime",
        "Python",
        30,
        "vertices",
        "from experiments import evacuation; evacuation.run('townSIZE.txt', 'realtime')",
    ),
    Case(
        "evacuate run",
        "own agent",
        30,
        "vertices",
        "evacuate run townSIZE.txt --agent evacuation/my_agent.py:NearestFirst",
    ),
    Case(
        "evacuate game",
        "command",
        30,
        "vertices",
        "evacuate game townSIZE.txt --mode adversarial --starts 1,2",
    ),
    Case("evacuate ask", "command, floods", 100, "vertices", "evacuate ask deltaSIZE.txt"),
    Case(
        "evacuate planner", "command, floods", 100, "vertices", "evacuate run deltaSIZE.txt --agent planner"
    ),
    Case("evacuate compare", "command", 5, "maps", "evacuate compare --scenarios SIZE --workers 1"),
    Case("capture play", "command", 10, "games", "capture play --red hybrid --blue baseline --games SIZE"),
    Case(
        "capture champion",
        "Python",
        2,
        "games",
        "from experiments import capture; capture.play('champion', 'astar', games=SIZE)",
    ),
    Case("capture play", "own team", 2, "games", "capture play --red capture_team.py:Raiders --games SIZE"),
    Case("capture play", "contest file", 2, "games", "capture play --red myTeam.py --games SIZE"),
    Case("capture play", "PettingZoo", 10, "games", _PETTINGZOO),
    Case(
        "capture tournament",
        "command",
        5,
        "mazes",
        f"capture tournament --teams {_TEAMS} --layouts SIZE --workers 1",
    ),
    Case(
        "capture train",
        "command",
        20,
        "games",
        "capture train --games SIZE --test-mazes 2 --out weights.json",
    ),
    Case("show page", "command", 50, "nodes", "show gameSIZE.nc --out game.html"),
    Case("show GIF", "command", 50, "nodes", "show gameSIZE.nc --out game.gif"),
]
