"""What to do: planning algorithms, and each world's trackers and policies."""
