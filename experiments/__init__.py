"""What happened: game loops, sweeps, statistics, pictures and the command line."""
