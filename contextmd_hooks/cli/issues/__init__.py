"""Commands for issues, their worktrees and their reports."""
