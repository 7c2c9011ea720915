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
for vertices in (30, 300):
    town = evacuation.generate(vertices, sites=vertices // 10 + 5)
    Path(f"town{vertices}.txt").write_text(evacuation.format_scenario(town))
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
_TRACK = "graph.txt logSIZE.csv --false-negative 0.1"
_SEARCH = "--searchers 1,200 --rounds SIZE --false-negative 0.2 --workers 1"
_STREET_SEARCH = (
    "search town.graphml --searchers 122,122,138 --rounds SIZE --speed 4 --round-length 1min --range 50 "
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
        "track town.graphml minutesSIZE.csv --speed 4 --round-length 1min --out town.geojson --plot town.png",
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
