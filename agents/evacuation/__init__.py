"""Hurricane evacuation."""
