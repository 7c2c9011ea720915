"""Point-based value iteration (Pineau, Gordon and Thrun, 2003) for an agent and two targets on a graph.

pomdp      the problem, as data
lookahead  a value function of alpha vectors, and the best survey and move under it at a belief
backups    the Bellman backup of one node's alpha vectors at its belief points
sampling   the beliefs that arise in play, and a few belief points that stand for them
solver     sampling and backups in turn, within a budget
"""
