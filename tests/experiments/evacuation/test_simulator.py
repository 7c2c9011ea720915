import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.evacuation import parse_scenario, run
from model.errors import InputError
from tests.agents.evacuation.oracles import KS, scenarios

LINE = "V 3\nE 1 2 0.1\nE 2 3 0.2\nV 2 P 2\nV 3 S\n"


def scripted(*moves):
    class Scripted:
        def __init__(self, world, rng):
            self.moves = iter(moves)

        def move(self, state):
            return next(self.moves, None)

    return Scripted


class Wanderer:
    def __init__(self, world, rng):
        self.rng = rng

    def move(self, state):
        return self.rng.choice([*state.moves, None])


AGENTS = st.sampled_from(["greedy", "vandal", "astar", "realtime", "greedy-search", Wanderer])


@given(scenarios(), KS, st.lists(st.tuples(AGENTS, st.integers(1, 3)), min_size=1, max_size=3))
def test_people_are_conserved_and_saved_in_time(scenario, k, agents):
    result = run(scenario, agents, k=k)
    steps = result.to_dataset()
    everyone = steps.waiting.values.sum(axis=1) + (steps.on_board.values + steps.saved.values).sum(axis=1)
    assert (everyone == sum(scenario.people.values())).all()
    assert (np.diff(steps.clock) > 0).all()
    assert result.time <= (scenario.deadline or np.inf)
    assert "failed" not in {step.action for step in result.record.steps if agents[step.agent][0] == "astar"}


@pytest.mark.parametrize("agent", ["greedy", "astar", "realtime", "greedy-search", scripted(2, 3)])
@pytest.mark.parametrize(("deadline", "saved"), [(0.3, 2), (0.299999999999, 0)])
def test_arriving_exactly_at_the_deadline_is_in_time(agent, deadline, saved):
    result = run(parse_scenario(f"{LINE}D {deadline}"), agent)
    assert (result.saved, result.time) == (saved, 0.3 if saved else 0)


def test_people_board_as_the_next_action_begins_and_slow_the_vehicle():
    steps = run(parse_scenario(LINE + "D 9"), scripted(2, None, 3), k=2).record.steps
    assert [(step.clock, step.load, step.saved) for step in steps] == [(0.1, 0, 0), (1.1, 2, 0), (2.1, 0, 2)]


def test_a_blocked_or_late_move_counts_as_a_no_op():
    scenario = parse_scenario("V 3\nE 1 2 1\nE 1 3 5\nV 3 P 1\nV 1 S\nD 4")
    steps = run(scenario, ["vandal:2", scripted(2, 3)], vandal_wait=0).record.steps
    assert [(step.action, step.clock) for step in steps] == [
        ("block", 1),
        ("failed", 2),
        ("no-op", 3),
        ("failed", 4),
    ]


def test_without_a_deadline_a_repeated_state_ends_the_run():
    assert run(parse_scenario(LINE), scripted(2, 1, 2, 1, 2, 3)).agents[0].path == [1, 2, 1, 2, 1]


def test_a_far_deadline_is_not_waited_for():
    scenario = parse_scenario("V 3\nE 1 2 1\nV 1 S\nV 2 P 1\nV 3 P 1\nD 1e12")
    assert [run(scenario, agent).agents[0].actions for agent in ("greedy", "astar")] == [2, 2]
    with pytest.warns(UserWarning, match="after 50 actions"):
        assert run(scenario, scripted(), max_steps=50).agents[0].actions == 50


def test_an_agent_that_fails_hangs_or_cheats_is_named():
    class Spinner:
        def move(self, state):
            while True:
                pass

    class Thief:
        def move(self, state):
            state.waiting[2] = 0

    for agent, cause in [(Spinner, "no answer"), (Thief, "TypeError"), (scripted(3), "returned 3; expected")]:
        with pytest.raises(InputError, match=cause):
            run(parse_scenario(LINE), agent, patience=0.3 if agent is Spinner else 10)
