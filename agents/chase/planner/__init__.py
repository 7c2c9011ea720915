"""The planner, which plays the chase as a POMDP that `agents.planning.point_based` solves.

problems     the chase as two POMDPs, a small one and the whole
preparation  which of them is worth solving, and how closely
trials       imagined games that judge a solution
policy       playing from a solution
"""
