"""The handoff: its file, what goes into it, and the commit that goes with it."""
