"""The core on real ground: roads with lengths, coordinates, the clock, and people who walk and search."""
