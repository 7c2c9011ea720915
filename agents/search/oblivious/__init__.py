"""Planning for a `target` that takes no notice of the searchers. `planning` shares the budget among:

Routes      `replanning` fills gaps in them by a `beam` search, on the `gains` of single looks.
A bound     `linearisation`, for problems of any size.
A proof     `branch_and_bound`, which prunes by `dominance`: it solves `matrix_games`, and a `relaxation`.
"""
