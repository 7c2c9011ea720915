"""Routes for a team of searchers: the optimal searcher path problem."""
