"""The queue: its file, and how an item is given to a session or held by a loop or a run."""
