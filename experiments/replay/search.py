"""A search plan."""

from experiments import search
from experiments.replay.kinds import Kind, from_attributes

KINDS = {
    "search-plan": Kind(
        "route found found_with belief way way_searcher way_round edges",
        from_attributes("A search over {rounds:,} rounds"),
        lambda plan: search.draw_plan(plan),  # found only when it is called, since it imports matplotlib
    )
}
