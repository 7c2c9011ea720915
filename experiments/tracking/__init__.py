"""Inference on a user's own graph, log and filter."""
