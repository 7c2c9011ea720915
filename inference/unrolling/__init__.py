"""From a model and its observations to the HMM that the recursions take."""
