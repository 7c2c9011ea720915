"""Routes for a team of searchers, and a bound on the best there are.

`stepping` and `problem` describe a search, and `solution` gives the exact outcome of any routes.
`planner.solve` hands the problem to `oblivious` if one matrix moves the target, and otherwise to `reacting`.
Both improve their routes by `annealing`. All that goes in rounds; `continuous` plans on maps, by the clock.
"""
