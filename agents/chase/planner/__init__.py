"""The planner, which plays the chase as a POMDP that `agents.planning.point_based` solves.

problems     the chase as two POMDPs: evasion alone, and the joint problem of both animals
preparation  which of them is worth solving, and how closely
trials       imagined games that judge a solution
policy       playing from a solution
"""
