"""The agents that search: each plans as if it were alone, and plans again when the world changes under it."""

from abc import abstractmethod

from agents.evacuation.agent import Agent
from agents.evacuation.planner import Budget, Plan, best_plan, default_expansions, simulate_trip
from agents.evacuation.search import Rescue, new_rescue, search, visits_to
from agents.evacuation.stops import Stops, find_stops, roads_through, set_origin
from agents.planning.astar import NOWHERE, first_step
from model.evacuation.rules import SAVED, pace
from model.evacuation.world import Action, Simulation

# Among other vehicles a plan seldom lasts, so astar's searches get one part in this many of the budget:
_IN_COMPANY = 5  # by default
_REPAIR = 100  # once one has fallen short, after which they mend its plan


class Searcher(Agent):
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._stops: Stops | None = None
        self._route: list[int] = []
        self._goal = 0  # its score once the route is driven
        self._timetable = _Timetable()
        self._blocked = 0  # roads, as its last action left them
        self._unseen = 0
        self._waiting = -1  # and people

    @abstractmethod
    def _plan(self, world: Simulation, rescue: Rescue) -> list[int]:
        """The vertices to drive through next; none if nobody can be saved."""

    def act(self, world: Simulation) -> Action:
        self._timetable.note_turn(world)
        if len(world.blocked) != self._blocked:
            self._stops = None
        if self._must_plan(world):
            self._route = self._new_route(world)
            trip = simulate_trip(world, self._route, world.network.deadline - world.clock)
            self._goal = world.vehicles[world.turn, SAVED] + trip.saved
        action = Action(self._route.pop(0) if self._route else None)
        self.idle = action.target is None
        after = world.alone()
        after.apply(action)
        self._blocked = len(world.blocked)
        self._unseen = world.unseen
        self._waiting = int(after.waiting.sum())
        self._timetable.note_action(world.clock, after.clock)
        return action

    def _must_plan(self, world: Simulation) -> bool:
        if world.waiting.sum() != self._waiting or not self._route:
            return world.waiting.sum() != self._waiting or not self.idle
        if len(world.vehicles) == 1 and len(world.blocked) == self._blocked:
            return False
        if not all(
            _is_open(world, *road) for road in zip([world.vertex, *self._route], self._route, strict=False)
        ):
            return True
        trip = simulate_trip(world, self._route, self._timetable.own_share(world))
        return (
            not world.can_reach(self._route[0]) or world.vehicles[world.turn, SAVED] + trip.saved < self._goal
        )

    def _new_route(self, world: Simulation) -> list[int]:
        self._stops = stops = self._stops or find_stops(world)
        set_origin(stops, world)
        time_left = world.network.deadline - world.clock
        share = self._timetable.own_share(world)
        if world.load:
            share = min(max(share, pace(stops, world.load) * stops.home[-1]), time_left)
        route = self._plan(world, new_rescue(stops, share))
        return route if route or share == time_left else self._plan(world, new_rescue(stops, time_left))

    def _search_briefly(
        self, world: Simulation, rescue: Rescue, expansions: int, *, one_step: bool
    ) -> list[int]:
        """Head for the best node found. As it may be cut off, it first tries only ways that end well."""
        for careful in (True, False):
            found, space = search(rescue._replace(careful=careful), expansions, self._budget.megabytes << 20)
            self.expansions += found.expansions
            node = first_step(space, found.node) if one_step else found.node
            route = [] if node == NOWHERE else roads_through(rescue.stops, visits_to(space, node), world)
            if route or not rescue.stops.drag:
                break
        return route


class AStar(Searcher):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.plans: list[Plan] = []

    def _plan(self, world: Simulation, rescue: Rescue) -> list[int]:
        if self.plans and len(world.vehicles) == 1 and not world.belief:
            return []
        expansions = self._budget.allowance(rescue.stops)
        if not all(plan.optimal for plan in self.plans):
            expansions = expansions // _REPAIR + 1
        elif len(world.vehicles) > 1 and self._budget.expansions is None:
            expansions = expansions // _IN_COMPANY + 1
        self.plans.append(best_plan(world, rescue, expansions, self._budget.megabytes << 20, self._route))
        self.expansions += self.plans[-1].expansions
        return list(self.plans[-1].trip.route)


class GreedySearch(Searcher):
    def _plan(self, world: Simulation, rescue: Rescue) -> list[int]:
        expansions = self._budget.expansions or default_expansions(rescue.stops) // 100 + 1
        return self._search_briefly(world, rescue._replace(heuristic_alone=True), expansions, one_step=False)


class RealTime(Searcher):
    """Each of its steps collects or delivers someone, so it cannot cycle."""

    def __init__(self, budget: Budget, lookahead: int = 10) -> None:
        super().__init__(budget)
        self._lookahead = lookahead

    def _plan(self, world: Simulation, rescue: Rescue) -> list[int]:
        return self._search_briefly(world, rescue, self._lookahead, one_step=True)


def _is_open(world: Simulation, vertex: int, neighbour: int) -> bool:
    return bool(world.network.length[world.roads_from(vertex)[neighbour]] < float("inf"))


class _Timetable:
    """How the shared clock has been divided between this agent and the others."""

    def __init__(self) -> None:
        self._own = self._longest_wait = self._finished = 0.0

    def note_turn(self, world: Simulation) -> None:
        self._longest_wait = max(self._longest_wait, world.clock - self._finished)

    def note_action(self, began: float, finished: float) -> None:
        self._own = self._own + finished - began
        self._finished = finished

    def own_share(self, world: Simulation) -> float:
        """The time that it can count on, if the others go on as they have so far."""
        time_left = world.network.deadline - world.clock
        if self._own == 0 or self._longest_wait == 0:
            return time_left
        return max(0.0, time_left - self._longest_wait) * self._own / world.clock
