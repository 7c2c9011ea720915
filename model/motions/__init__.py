"""A motion from whatever a user gives: a name, a matrix, a function, or a mixture of those."""
