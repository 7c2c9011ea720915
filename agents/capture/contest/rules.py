"""The contest's `AgentRules`: a move's three parts, played in place. Teams use them for quick rollouts."""

from agents.capture.contest.data import GameStateData
from agents.capture.contest.movement import AgentState, Directions
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.state import GameState


@in_both_spellings
class AgentRules:
    """Our `step` plays whole moves, so each part is a move in which the others have nothing to do."""

    @staticmethod
    def get_legal_actions(state: GameState, agent_index: int) -> list[str]:
        return state.get_legal_actions(agent_index)

    @staticmethod
    def apply_action(state: GameState, action: str, agent_index: int) -> None:
        """Step, bank and eat: a move with the opponents hidden."""
        opponents = state.data.agent_states[1 - agent_index % 2 :: 2]
        places = [opponent.configuration for opponent in opponents]
        try:
            opponents[0].configuration = opponents[1].configuration = None
            _play_in_place(state.data, agent_index, action)
        finally:
            opponents[0].configuration, opponents[1].configuration = places

    @staticmethod
    def check_death(state: GameState, agent_index: int) -> None:
        """Collide: a Stop with nothing to bank."""
        mover = state.data.agent_states[agent_index]
        set_aside = 0 if mover.is_pacman else mover.num_carrying
        mover.num_carrying -= set_aside
        _play_in_place(state.data, agent_index, Directions.STOP)
        mover.num_carrying += set_aside

    @staticmethod
    def decrement_timer(state: AgentState) -> None:
        state.scared_timer = max(state.scared_timer - 1, 0)


def _play_in_place(data: GameStateData, mover: int, action: str) -> None:
    """The mover's timer, the score and the moves left are the caller's to update."""
    before = GameStateData(data)
    before.agent_states[mover].scared_timer += before.agent_states[mover].scared_timer > 0
    after = before._after(mover, action)
    for agent, played in zip(data.agent_states, after.agent_states, strict=True):
        agent.configuration, agent.is_pacman = played.configuration, played.is_pacman
        agent.num_carrying, agent.num_returned = played.num_carrying, played.num_returned
        agent.scared_timer = played.scared_timer
    data._items, data._food, data.capsules = after._items, None, after.capsules
    data.score_change += after.score_change
    data._win |= after._win
