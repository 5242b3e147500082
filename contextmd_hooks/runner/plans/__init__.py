"""Working through a plan, for a run and for a loop in the terminal."""
