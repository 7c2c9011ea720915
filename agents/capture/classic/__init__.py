"""The classic teams: each is two roles and a few numbers."""
