"""The planner, which plays the chase as a POMDP that `agents.planning.point_based` solves.

preparation  the chase as two POMDPs, a small one and the whole, and which is worth solving
policy       playing from a solution
"""
