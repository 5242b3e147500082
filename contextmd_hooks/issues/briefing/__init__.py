"""What a worker is told about an issue, and whether that is enough to do it."""
