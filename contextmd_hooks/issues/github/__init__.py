"""Keeping the issue store and a GitHub repository in agreement, through `gh api`."""
