"""Our strongest team. `team` ties the parts together, and is the place to start reading."""
