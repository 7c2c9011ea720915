"""Learning a model's parameters, or its whole matrix, from the exact likelihood of some logs."""
