"""The parts of the graph reader: a parser for each family of formats, and the making of roads."""
