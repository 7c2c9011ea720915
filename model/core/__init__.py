"""The hidden Markov model of the textbooks. It knows nothing of roads, clocks, files or `Model`.

Begin with `prey_and_predator`, for the transition matrices, and `sensors`, for the likelihoods.
"""
