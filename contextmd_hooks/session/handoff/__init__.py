"""The handoff: its file, what goes into it, the notes and the journal beside it, and the commit that goes with it."""
