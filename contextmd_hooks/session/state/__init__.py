"""What is remembered about a session: three state machines, and their store."""
