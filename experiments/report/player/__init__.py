"""Anything with a time axis, as a scene that a figure, a GIF and a page all draw. It knows no world."""
