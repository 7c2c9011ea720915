"""Stories for the laws: a map, a model and some evidence, with any combination of features.

To hold a new feature to every law, write a function that adds it to a story, and list it in FEATURES.
"""

import tempfile
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

import pandas as pd
from hypothesis import assume
from hypothesis import strategies as st

from experiments.tracking import save_beliefs
from inference import ImpossibleEvidence, Tracker, track
from model import Between, Mixture, Model, OneOf, Person, Still, Walk
from tests.inference.unrolling.test_looks import NOON, lon_lat, road_map
from tests.strategies import connected_graphs, motions

LAST = 6
ROUNDS = range(1, LAST + 1)
TOWN = road_map([(0, 0), (90, 0), (90, 70), (-40, 30)], [(0, 1), (1, 2), (2, 0), (0, 3)])
FOLDER = tempfile.TemporaryDirectory()


@dataclass
class Story:
    graph: object
    keywords: dict
    rows: list  # of the log, each with its round
    agents: dict = field(default_factory=dict)  # the observer's node in each round
    tracks: list = field(default_factory=list)  # each a round, and a GPX file that lies within it
    clock: bool = False

    @property
    def model(self):
        return Model(self.graph, **self.keywords)

    def track(self, first=1, last=LAST, **keywords):
        """The beliefs from the evidence of some rounds."""
        rows = [{"round": each, "agent": self.agents.get(each)} for each in range(first, last + 1)]
        log = pd.DataFrame(rows + [row for row in self.rows if first <= row["round"] <= last], dtype=object)
        log = log.sort_values("round", kind="stable")
        if self.clock:
            keywords["since"] = NOON
            for column, name in ("round", "time"), ("until", "until"):
                if column in log:
                    log[name] = log.pop(column).map(moment, na_action="ignore")
        walked = [path for round, path in self.tracks if first - 1 <= round < last]
        return track(self.graph, log, walked=walked, **self.keywords | keywords)

    def with_rows(self, rows):
        return replace(self, rows=list(rows))

    @property
    def splits(self):
        """The rounds after which the evidence can be cut in two."""
        spans = [range(row["round"], row["until"]) for row in self.rows if "until" in row]
        return [round for round in ROUNDS[:-1] if not any(round in span for span in spans)]

    def trackers(self):
        """A `Tracker` at the end of each round. It takes only plain surveys."""
        tracker = Tracker(self.model, agent=self.agents.get(1))
        for round in ROUNDS:
            if round > 1:
                if self.agents:
                    tracker.observe_entry(self.agents[round])
                tracker.predict()
            for row in self.rows:
                if row["round"] == round:
                    tracker.observe_survey(row["survey"], row["found"])
            yield tracker

    def survey(self, draw, found, **columns):
        node = draw(st.integers(0, len(self.graph) - 1))
        return {"round": draw(st.sampled_from(ROUNDS)), "survey": node, "found": found, **columns}


def moment(round, seconds=0):
    return NOON + timedelta(minutes=round - 1, seconds=seconds)


def stored(beliefs):
    path = f"{FOLDER.name}/beliefs.nc"
    save_beliefs(beliefs, path, overwrite=True)
    return path


def any_motion(draw, story):
    if story.graph is not TOWN:
        motion = draw(motions(story.graph))
        story.keywords["transition"] = motion.argument
        if motion.reacts:
            observer(draw, story)


def street_map(draw, story):
    """At a speed that does not make a round a whole number of sub-steps."""
    story.graph = TOWN
    story.keywords |= {"transition": Walk(speed=draw(st.sampled_from([4.1, 5.3]))), "range": 30}
    story.clock = True


def open_ground(draw, story):
    if story.graph is TOWN:
        story.keywords |= {"transition": Person(), "start": 0}


def mixture(draw, story):
    if not isinstance(story.keywords["transition"], Person):
        switch = draw(st.sampled_from([None, [[0.8, 0.2], [0.3, 0.7]]]))
        behaviours = {"roaming": story.keywords["transition"], "hiding": Still()}
        story.keywords["transition"] = Mixture(behaviours, [2, 1], switch)


def listed_prior(draw, story):
    story.keywords["false_positive"] = OneOf([0.05, 0.3], [2, 1])


def continuous_prior(draw, story):
    if story.graph is not TOWN:  # there its hundred points would take most of the laws' time
        story.keywords["false_negative"] = Between(0.1, 0.8)


def observer(draw, story):
    if story.graph is not TOWN:
        story.agents = {round: draw(st.integers(0, len(story.graph) - 1)) for round in ROUNDS}


def witnesses(draw, story):
    first = story.survey(draw, "yes", credibility=0.8)
    story.rows += [first, story.survey(draw, "yes", credibility=0.4) | {"round": first["round"]}]


def clue(draw, story):
    story.rows.append(story.survey(draw, "clue", credibility=draw(st.sampled_from([None, 0.7]))))


def span(draw, story):
    row = story.survey(draw, draw(st.sampled_from(["no", "yes"])))
    story.rows.append(row | {"until": min(row["round"] + 2, LAST)})


def tracks(draw, story):
    for round in draw(st.sets(st.sampled_from(ROUNDS[:-1]), min_size=1, max_size=2)) if story.clock else ():
        places = lon_lat([(0, 0), (20, 5 * round)])
        points = "".join(
            f'<trkpt lon="{lon}" lat="{lat}"><time>{moment(round, seconds).isoformat()}</time></trkpt>'
            for (lon, lat), seconds in zip(places, (20, 40), strict=True)
        )
        path = Path(FOLDER.name, f"{round}.gpx")
        path.write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
        story.tracks.append((round, path))


# Each is added after those before it. A `Tracker` takes the first group.
ONLINE = [street_map, open_ground, any_motion, mixture, listed_prior, continuous_prior, observer]
FEATURES = [*ONLINE, witnesses, clue, span, tracks]


@st.composite
def stories(draw, features=tuple(FEATURES), always=()):
    """One whose evidence is possible."""
    keywords = {"transition": Walk(), "false_negative": 0.3, "false_positive": 0.1}
    story = Story(draw(connected_graphs(3, 6)), keywords, [])
    for feature in features:
        if feature in always or draw(st.booleans()):
            feature(draw, story)
    story.rows += [
        story.survey(draw, found) for found in draw(st.lists(st.sampled_from(["no", "yes"]), max_size=6))
    ]
    try:
        story.track(history=False)
    except ImpossibleEvidence:
        assume(False)
    return story
