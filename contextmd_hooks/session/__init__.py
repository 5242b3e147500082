"""Context usage, handoffs, the queue and loops. Standard library only."""
