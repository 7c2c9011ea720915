"""Every command, with its options and its tables."""
