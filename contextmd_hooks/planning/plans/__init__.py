"""Checklists that people bring: reading, ordering and ticking them."""
