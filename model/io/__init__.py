"""Reading users' files: tables, graphs, logs and matrices."""
