"""The algorithms of hidden Markov models, on arrays alone. Begin with `forward`."""
