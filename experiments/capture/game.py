"""One game between two teams."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

from agents.capture.evidence import NO_ACTION
from agents.capture.registry import find_team
from agents.capture.team import Team
from experiments.capture.clock import SET_UP, Clock, OutOfTime
from experiments.capture.entrants import Entrant, UserTeam
from experiments.runner.hosting import borrowed_generators, seed_generators
from experiments.runner.plugins import describe_failure
from experiments.runner.watchdog import PATIENCE, Hung, Pulse, check_patience, watch
from model.capture.layouts import load_maze
from model.capture.maze import MAX_MOVES, MOVES, Maze, check_rules
from model.capture.referee import IllegalMove, Referee
from model.capture.rules import capsule_owner, step
from model.capture.seat import Seat
from model.capture.state import BLUE, MOVES_LEFT, RED, SCORE, SIDES, STOP
from model.errors import InputError, check_count
from model.random import below, new_stream

# Called with each action before it is played, when the mover's tracker is up to date, and with NO_ACTION
# at the end of a game that nobody forfeited.
Spectator = Callable[[Referee, Sequence[Team], int], None]

_compiled: set[tuple[type, str]] = set()


@dataclass(frozen=True)
class Conditions:
    rules: str = "fixed"
    moves: int = MOVES
    time_limits: bool = False
    patience: float = PATIENCE  # seconds before a user's team counts as hung

    def __post_init__(self) -> None:
        check_rules(self.rules)
        check_count("--moves", self.moves, 1, MAX_MOVES)
        check_patience(self.patience)


@dataclass(frozen=True)
class Match:
    """All that decides a game."""

    red: Entrant
    blue: Entrant
    maze: Maze
    seed: int = 0
    conditions: Conditions = field(default_factory=Conditions)

    def seat(self, side: int) -> Seat:
        return Seat(self.maze, side, self.conditions.rules, self.conditions.moves, self.seed)


class Result(NamedTuple):
    score: int  # positive for red
    moves: int
    forfeit: str = ""  # the side that forfeited, if one did
    reason: str = ""
    hung: bool = False


def derive_seed(*keys: int) -> int:
    """A game's own seed, short enough to survive a spreadsheet."""
    return below(new_stream(*keys), 10**11)


def play_game(match: Match, spectator: Spectator | None = None) -> Result:
    """A team that fails to load, raises an exception, plays an illegal move or hangs forfeits."""
    game, conditions = _Game(match, spectator), match.conditions
    has_user = isinstance(match.red, UserTeam) or isinstance(match.blue, UserTeam)
    if has_user or conditions.time_limits:
        compile_ahead(match.red)
        compile_ahead(match.blue)
    if not has_user:
        return game.run()
    patience = max(conditions.patience, SET_UP) if conditions.time_limits else conditions.patience
    with borrowed_generators():
        seed_generators(derive_seed(match.seed, -1))
        try:
            return watch(game.run, game.pulse, patience)
        except Hung as error:
            return game.forfeit(str(error))._replace(hung=True)


class _Game:
    def __init__(self, match: Match, spectator: Spectator | None) -> None:
        self.match, self.spectator, self.pulse = match, spectator, Pulse()
        self.referee = Referee(match.maze, match.conditions.rules, match.conditions.moves, match.seed)
        self.clock = Clock() if match.conditions.time_limits else None
        self.side = RED  # whose code is running

    def run(self) -> Result:
        try:
            self._play([self._seat(RED, self.match.red), self._seat(BLUE, self.match.blue)])
        except (IllegalMove, OutOfTime, InputError) as error:
            return self.forfeit(str(error))
        except (Exception, SystemExit) as error:
            return self.forfeit(describe_failure(error))
        return Result(int(self.referee.state[SCORE]), self._moves_played())

    def forfeit(self, reason: str) -> Result:
        reason = " ".join(reason.split())[:500]
        return Result(1 if self.side == BLUE else -1, self._moves_played(), SIDES[self.side], reason)

    def _moves_played(self) -> int:
        return self.match.conditions.moves - int(self.referee.state[MOVES_LEFT])

    def _seat(self, side: int, entrant: Entrant) -> Team:
        self.side, began = side, perf_counter()
        self.pulse.beats += 1
        team = entrant.create(self.match.seat(side), track=self.spectator is not None)
        if self.clock:
            self.clock.charge_set_up(side, perf_counter() - began)
        return team

    def _play(self, teams: list[Team]) -> None:
        referee, clock, spectator = self.referee, self.clock, self.spectator
        while not referee.over:
            self.side, began = referee.mover & 1, perf_counter()
            self.pulse.beats += 1
            action = teams[self.side].act(referee.observation)
            if clock:
                clock.charge_move(referee.mover, perf_counter() - began)
            if spectator:
                spectator(referee, teams, action)
            referee.play(action)
        if spectator:
            teams[referee.mover & 1].tracker.observe(referee.observation)
            spectator(referee, teams, NO_ACTION)


def compile_ahead(entrant: Entrant) -> None:
    """Rehearse, so that no team is charged for the time that our kernels take to compile or load."""
    ours = (
        replace(find_team("random"), tracking=entrant.tracking) if isinstance(entrant, UserTeam) else entrant
    )
    if (key := (ours.kind, ours.tracking.tracker)) not in _compiled:
        match = Match(ours, ours, load_maze("random:0"))
        game = _Game(match, lambda *_: None)
        game.run()
        step(game.referee.board, game.referee.state, 0, STOP)
        capsule_owner(game.referee.board, 0)
        _compiled.add(key)
