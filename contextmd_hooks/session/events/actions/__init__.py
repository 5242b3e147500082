"""What several handlers, the runner and the commands do to a session."""
