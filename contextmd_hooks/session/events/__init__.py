"""One handler for each event. Only these compose the other parts of a session."""
