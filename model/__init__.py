"""What is true: graphs, motion, sensors and each world's rules. No beliefs, no decisions."""
