"""`run --issues`: choosing issues, and taking each from its claim to its merge."""
