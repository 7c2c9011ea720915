"""How a target moves: the named motions, users' own, and the Markov chains that they make on a space."""
