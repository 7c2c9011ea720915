"""What the simulator asks of an agent."""

from abc import ABC, abstractmethod

from model.evacuation.world import Action, Simulation


class Agent(ABC):
    expansions = 0
    idle = False  # its last action achieves nothing, and neither will its next unless another agent acts

    @abstractmethod
    def act(self, world: Simulation) -> Action:
        """The action of the vehicle whose turn it is. It must leave the world as it is."""
