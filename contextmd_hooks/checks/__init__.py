"""Running checks and judging what they show. Loops, runs and gates share this."""
