"""The chase."""
