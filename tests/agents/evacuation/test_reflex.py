from experiments.evacuation import parse_scenario, run


def deeds(result):
    return [(step.action, step.target, step.clock) for step in result.record.steps]


def test_greedy_breaks_ties_by_the_lowest_vertex_even_in_decimals():
    scenario = parse_scenario(
        "V 5\nE 1 2 0.1\nE 2 4 0.2\nE 1 3 0.2\nE 3 4 0.1\nE 1 5 0.3\nV 4 P 1\nV 5 P 1\nV 1 S"
    )
    assert run(scenario, "greedy").agents[0].path == [1, 2, 4, 2, 1, 5, 1]


def test_greedy_counts_people_at_its_own_vertex_as_carried():
    scenario = parse_scenario("V 3\nE 1 2 1\nE 1 3 5\nV 1 P 1\nV 2 P 1\nV 3 S\nD 5")
    result = run(scenario, "greedy")
    assert (result.saved, result.agents[0].path) == (1, [1, 3])


def test_greedy_turns_away_when_another_gets_there_first():
    scenario = parse_scenario("V 5\nE 1 2 1\nE 2 3 1\nE 3 4 9\nE 2 5 2\nV 3 P 1\nV 5 P 2\nV 4 S")
    assert run(scenario, ["greedy:1", "greedy:3"]).agents[0].path[:3] == [1, 2, 5]


def test_the_vandal_waits_blocks_and_travels_and_carries_no_one():
    scenario = parse_scenario("V 4\nE 1 2 2\nE 1 3 2\nE 1 4 3\nE 3 4 1\nV 3 P 5\nV 4 S\nD 50")
    result = run(scenario, "vandal", vandal_wait=2, k=1)
    assert deeds(result) == [
        ("no-op", -1, 1),
        ("no-op", -1, 2),
        ("block", 2, 3),
        ("traverse", 3, 5),
        ("no-op", -1, 6),
        ("no-op", -1, 7),
        ("block", 4, 8),
        ("traverse", 1, 10),
        ("no-op", -1, 11),
        ("no-op", -1, 12),
        ("block", 3, 13),
        ("traverse", 4, 16),
        ("no-op", -1, 17),
        ("no-op", -1, 18),
        ("block", 1, 19),
    ]
    assert result.record.world.waiting.tolist() == [5]
