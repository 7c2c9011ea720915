"""One game between two teams, and the contest's clock."""

import operator
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple, cast

from agents.capture.evidence import NO_ACTION
from agents.capture.registry import TeamSpec, find_team
from agents.capture.team import Team
from experiments.capture.entrants import Entrant, UserTeam, plugins_of
from experiments.capture.options import Conditions
from experiments.runner.hosting import Compute
from experiments.runner.plugins import Plugin
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import guard
from model.capture.layouts import load_maze
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.rules import capsule_owner, step
from model.capture.seat import Seat
from model.capture.state import BLUE, MOVES_LEFT, RED, SCORE, SIDES, STOP
from model.core.random import below, new_stream
from model.errors import InputError
from model.support.options import with_defaults

# The contest's time limits, in seconds of wall-clock time.
SET_UP = 15.0
MOVE = 3.0
SLOW_MOVE = 1.0
WHOLE_GAME = 900.0
SLOW_MOVES_ALLOWED = 2

# Called with each action before it is played, when the mover's tracker is up to date, and with NO_ACTION
# at the end of a game that nobody forfeited.
Spectator = Callable[[Referee, Sequence[Team], int], None]

BOTH = "both"

_compiled: set[tuple[type, str]] = set()


class OutOfTime(InputError):
    pass


class Clock:
    def __init__(self) -> None:
        self._spent = [0.0] * 4
        self._slow = [0] * 4

    def charge_set_up(self, side: int, seconds: float, agents: int = 1) -> None:
        self._spent[side] += seconds / agents
        if seconds > SET_UP * agents:
            raise OutOfTime(f"took over {SET_UP * agents:g} s to set up")

    def charge_move(self, agent: int, seconds: float) -> None:
        self._spent[agent] += seconds
        self._slow[agent] += seconds > SLOW_MOVE
        if seconds > MOVE:
            raise OutOfTime(f"agent {agent} took over {MOVE:g} s on a move")
        if self._slow[agent] > SLOW_MOVES_ALLOWED:
            raise OutOfTime(f"agent {agent} took over {SLOW_MOVE:g} s on a third move")
        if self._spent[agent] > WHOLE_GAME:
            raise OutOfTime(f"agent {agent} took over {WHOLE_GAME:g} s in all")


def compute_for(options: Mapping[str, Any]) -> Compute:
    """Under the contest's clock, the patience is at least the time that it allows for setting up."""
    compute = Compute.of(options)
    return replace(compute, patience=max(compute.patience, SET_UP)) if options["time_limits"] else compute


def stored_conditions(conditions: Conditions) -> dict[str, Any]:
    """As the attributes of a result."""
    return {"move_limit" if name == "moves" else name: value for name, value in conditions.items()}


@dataclass(frozen=True)
class Match:
    """All that decides a game."""

    red: Entrant
    blue: Entrant
    maze: Maze
    seed: int = 0
    conditions: Conditions = field(default_factory=lambda: cast(Conditions, with_defaults({}, Conditions)))
    must_start: bool = False  # whether a team that cannot be seated is an error, and not a forfeit

    def seat(self, side: int) -> Seat:
        return Seat(self.maze, side, self.conditions["rules"], self.conditions["moves"], self.seed)

    def referee(self) -> Referee:
        return Referee(self.maze, self.conditions["rules"], self.conditions["moves"], self.seed)

    @property
    def plugins(self) -> list[Plugin]:
        return plugins_of(self.red, self.blue)

    def parameters(self) -> dict[str, Any]:
        names = {"red": self.red.name, "blue": self.blue.name, "layout": self.maze.name}
        return {**names, **stored_conditions(self.conditions), "seed": self.seed}


class Result(NamedTuple):
    score: int  # positive for red
    moves: int
    forfeit: str = ""  # the side that forfeited, or "both"
    reason: str = ""
    checksum: int = 0  # of the actions, to tell whether a team still plays as it did


def derive_seed(*keys: int) -> int:
    """A game's own seed, short enough to survive a spreadsheet."""
    return below(new_stream(*keys), 10**11)


def play_game(match: Match, spectator: Spectator | None = None) -> Result:
    """A team that fails to load, raises an exception, plays an illegal move, hangs or crashes forfeits."""
    if match.plugins or match.conditions["time_limits"]:
        compile_ahead(match.red)
        compile_ahead(match.blue)
    return _Umpire(match, spectator).run()


def play_fairly(match: Match, spectator: Spectator | None = None) -> Result:
    """For a study that a forfeit would spoil."""
    result = play_game(match, spectator)
    if result.forfeit:
        loser = "both teams" if result.forfeit == BOTH else getattr(match, result.forfeit).name
        raise InputError(f"{loser} forfeited: {result.reason}")
    return result


def check_loads(entrant: Entrant) -> None:
    """Raise the fault of a user's team that cannot load. It meets no maze yet, since it may not suit all."""
    if isinstance(entrant, UserTeam):
        spec = entrant.load()
        if entrant.is_contest_file:
            guard(entrant.name, loading=True)(spec.options.load, RED)


class _Umpire:
    def __init__(self, match: Match, spectator: Spectator | None) -> None:
        self.match = match
        self.spectator = spectator
        self.entrants = (match.red, match.blue)
        self.referee = match.referee()
        self.clock = Clock() if match.conditions["time_limits"] else None
        self.calls = [guard(team.name) if plugins_of(team) else operator.call for team in self.entrants]
        self.side = RED  # whose code is running
        self.seated = False
        self.faults: dict[int, str] = {}
        self.actions = bytearray()

    def run(self) -> Result:
        teams = self._seat()
        self.seated = True
        if not self.faults:
            with self._forfeiting(RED):
                self._play(teams)
        state = self.referee.state
        checksum = zlib.crc32(self.actions)
        moves = self.match.conditions["moves"] - int(state[MOVES_LEFT])
        if len(self.faults) == 2:
            return Result(0, moves, BOTH, f"red: {self.faults[RED]}; blue: {self.faults[BLUE]}")
        if self.faults:
            [(side, reason)] = self.faults.items()
            return Result(1 if side == BLUE else -1, moves, SIDES[side], reason, checksum)
        return Result(int(state[SCORE]), moves, checksum=checksum)

    @contextmanager
    def _forfeiting(self, side: int) -> Iterator[None]:
        self.side = side
        try:
            yield
        except InputError as error:
            if self.match.must_start and not (self.seated or isinstance(error, OutOfTime)):
                raise
            self.faults[self.side] = " ".join(str(error).split())[:500]

    def _seat(self) -> list[Team]:
        """Each side gets its chance, so that a team that cannot start never beats another such."""
        specs: dict[int, TeamSpec] = {}
        for side, entrant in enumerate(self.entrants):
            with self._forfeiting(side):
                specs[side] = entrant.load() if isinstance(entrant, UserTeam) else entrant
        if self.match.plugins:
            seed_generators(derive_seed(self.match.seed, -1))
        teams = []
        for side, spec in specs.items():
            with self._forfeiting(side):
                seat = self.match.seat(side)
                began = perf_counter()
                # A contest file loads as it is seated, and its two agents set up one after the other.
                by_agent = getattr(self.entrants[side], "is_contest_file", False)
                call = guard(spec.name, loading=True, step="set up") if by_agent else self.calls[side]
                teams.append(call(spec.create, seat, self.spectator is not None))
                if self.clock:
                    self.clock.charge_set_up(side, perf_counter() - began, 2 if by_agent else 1)
        return teams

    def _play(self, teams: list[Team]) -> None:
        referee = self.referee
        clock = self.clock
        spectator = self.spectator
        calls = self.calls
        while not referee.over:
            self.side = referee.mover & 1
            began = perf_counter()
            action = calls[self.side](teams[self.side].act, referee.observation)
            if clock:
                clock.charge_move(referee.mover, perf_counter() - began)
            if spectator:
                spectator(referee, teams, action)
            referee.play(action)
            self.actions.append(action)
        for side, team in enumerate(teams):
            self.side = side
            calls[side](team.finish, referee.state.copy())
        if spectator:
            teams[referee.mover & 1].tracker.observe(referee.observation)
            spectator(referee, teams, NO_ACTION)


def compile_ahead(entrant: Entrant) -> None:
    """Play a game, so that no team is charged for the time that our kernels take to compile or load."""
    ours = (
        replace(find_team("random"), tracking=entrant.tracking) if isinstance(entrant, UserTeam) else entrant
    )
    if (key := (ours.kind, ours.tracking.tracker)) not in _compiled:
        umpire = _Umpire(Match(ours, ours, load_maze("random:0")), lambda *_: None)
        umpire.run()
        step(umpire.referee.board, umpire.referee.state, 0, STOP)
        capsule_owner(umpire.referee.board, 0)
        _compiled.add(key)
