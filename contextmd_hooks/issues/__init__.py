"""Issues stored in git, each worked in its own worktree behind a gate."""
