"""Running studies: tasks, resuming, users' code, patience and intervals."""
