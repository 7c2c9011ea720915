"""Maps whose roads have lengths and shapes: cutting them, measuring them and walking along them."""
