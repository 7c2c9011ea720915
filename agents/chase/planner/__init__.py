"""The planner, which acts on the whole belief.

A *plan* is a way to go on from a node: step here, then survey this, then follow one plan or another as the
drone reports. Each is valued by two vectors: its risk for every node where the predator may be, and its
chance of a catch for every node where the prey may be. Both are linear in the beliefs, so that in play all
the plans within one step can be weighed at once.

    plans        the table of plans, and choosing a survey and a plan from it
    backups      making plans: point-based value iteration
    points       the beliefs to make plans for
    preparation  rehearsal and backups in turn
    policy       playing
    tuning       the constants
"""
