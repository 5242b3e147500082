"""The files before and after each session, kept in git."""
