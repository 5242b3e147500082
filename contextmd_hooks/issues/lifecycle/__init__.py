"""From hand-in to closing: completing, syncing, merging, and noticing a merge."""
