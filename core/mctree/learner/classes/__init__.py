"""Learning classes: their criteria and objectives, and the methods that only they have."""
