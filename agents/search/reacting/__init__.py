"""Planning for a target whose moves depend on the searchers or on the round.

`planning` shares the budget between a `beam` search for routes, and two `bounds`.
"""
