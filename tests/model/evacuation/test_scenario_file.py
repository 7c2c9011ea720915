import pickle

import networkx as nx
import pytest
from hypothesis import given

from model.errors import InputError
from model.evacuation.floods import Floods
from model.evacuation.generator import generate
from model.evacuation.scenario import Scenario, format_scenario, parse_scenario, read_scenario
from tests.agents.evacuation.flood_oracles import flooded_scenarios
from tests.agents.evacuation.oracles import scenarios

CLEAN = "#V 3\n#E 1 2 W3\n#E 2 3 W1.5\n#V 3 P 4\n#V 1 S\n#D 20\n"
EXPECTED = Scenario(range(1, 4), {(1, 2): 3, (2, 3): 1.5}, {3: 4}, [1], 20)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " ; a note\r\n\r\n"),
        CLEAN.lower().replace(" ", "\t"),
        CLEAN.replace("#", "").replace("W", "").replace("P ", "P").strip(),
        CLEAN.replace("#V 3\n", "# T 3\n").replace("W", "W "),
        CLEAN.replace("#E 1", "#E1 1").replace("#E 2", "#e12 2"),
        "\n".join(reversed(CLEAN.splitlines())),
        CLEAN.replace("P 4", "Ev4").replace("#D", "#Deadline").replace("#V 1 S", "#Shelter 1"),
        CLEAN + "#E 2 1 W7\n#V 1 P 5\n#V 2 P 0\n#V 3\n",
    ],
)
def test_every_way_of_writing_it_means_the_same(text, tmp_path):
    (tmp_path / "s.txt").write_bytes(text.encode())
    assert read_scenario(tmp_path / "s.txt") == EXPECTED


def test_vertices_may_count_from_zero_and_the_deadline_may_be_missing():
    assert parse_scenario("V 2\nE 0 1 1\nV 1 S") == Scenario(range(2), {(0, 1): 1}, {}, [1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("#W 1 3 W1", "unsupported statement '#W 1 3 W1'"),
        ("#E1 1 3 W1 F", "unsupported statement"),
        ("#E1 3 W1", "WEIGHT"),
        ("#E 1 1 3 2", "WEIGHT"),
        ("#V2 D5 P1", "unsupported statement"),
        ("#E 1 3 W1 B 1.5", "B must be a chance from 0 to 1"),
        ("#E 2 1 W3 B0.5", "repeated with a different B"),
        ("#W 0.5 0.3 0.3", "sum to 1"),
        ("#W 0.5 0.5", "three weathers"),
        ("#CUT -1", "CUT must be"),
        ("#LEAK 2", "LEAK must be"),
        ("#V 2 F 0.2 F 0.3", "already given as 0.2"),
        ("#V5 F 0.2", "unsupported statement"),
        ("#Start 4", "outside the declared count"),
        ("#E 1 3", "WEIGHT"),
        ("#E 1 3 W1,5", "W1.5"),
        ("#E 1 3 Wnan", "unsupported statement"),
        ("#V 2 F 20", "F must be a chance"),
        ("#V 2 P 1.5", "whole numbers"),
        ("# my map", "a comment after ';'"),
        ("#E 1 3 W-1", "must be positive"),
        ("#E 1 3 W0", "must be positive"),
        ("#E 1 3 W1e999", "must be positive"),
        ("#E 2 2 W1", "to itself"),
        ("#E 1 4 W1", "vertex 4 is outside the declared count; expected 1 to 3"),
        ("#V -1 S", "outside the declared count"),
        ("#V 2 P -1", "number of people"),
        ("#V 3 P 1", "already has its people"),
        ("#V 4", "already given as 3"),
        ("#D 21", "already given as 20"),
    ],
)
def test_a_bad_statement_names_its_line(line, cause):
    with pytest.raises(InputError, match=r"map\.txt, line 7: ") as error:
        parse_scenario(CLEAN + line, "map.txt")
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "number of vertices is missing"),
        ("#V 999999999999", "from 1 to 1,000,000"),
        ("#V 2\n#D -1", "line 2: the deadline"),
        ("#V 2\n#V 2 S\n#V 0 S", "line 2: .* since line 3 mentions vertex 0"),
    ],
)
def test_a_bad_file_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_scenario(text)


def test_a_missing_shelter_is_pointed_out():
    with pytest.warns(UserWarning, match="no shelter"):
        parse_scenario("#V 2")


def test_chances_share_lines_and_have_defaults():
    scenario = parse_scenario("#V 3\n#E 2 1 W3 B0.3\n#E 2 3 1\n#V 3 F 0.2 P 4\n#V 1 S F.1\n#Start 2")
    floods = Floods({(1, 2): 0.3}, {1: 0.1, 3: 0.2}, (1, 0, 0), cut=0.6, leak=0.001)
    assert scenario == Scenario(range(1, 4), {(1, 2): 3, (2, 3): 1}, {3: 4}, [1], start=2, floods=floods)
    assert (scenario.start_at(None), scenario.start_at(3)) == (2, 3)
    assert parse_scenario(CLEAN + "#E 1 3 W1 B 0.5").floods.leak == 0


@given(scenarios() | flooded_scenarios())
def test_a_scenario_survives_writing_and_pickling(scenario):
    assert parse_scenario(format_scenario(scenario)) == scenario == pickle.loads(pickle.dumps(scenario))


def test_generated_maps_are_connected_planar_and_repeatable():
    scenario = generate(80, 12, 3, seed=4)
    roads = nx.Graph(list(scenario.roads))
    assert len(roads) == 80 and nx.is_connected(roads) and nx.is_planar(roads)
    assert (len(scenario.people), len(scenario.shelters)) == (12, 3)
    assert scenario == generate(80, 12, 3, seed=4) != generate(80, 12, 3, seed=5)
