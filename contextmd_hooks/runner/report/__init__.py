"""What a run has done and what it needs, for its owner to read."""
