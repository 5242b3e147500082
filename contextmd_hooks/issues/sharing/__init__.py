"""Sharing the issue store and its branches through a git remote."""
