"""Planning for a target that takes no notice of the searchers. `planning` shares the budget among:

Routes      `annealing` replans parts of them with a `beam`, on the gains of `passes` and led by a `guide`.
A bound     `linearisation`, for problems of any size.
A proof     `branch_and_bound`, which prunes by `dominance`: by `mixtures`, checked on a `relaxation`.
"""
