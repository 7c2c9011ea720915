"""Search and dynamic programming that know no world."""
