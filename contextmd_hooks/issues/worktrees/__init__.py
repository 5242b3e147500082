"""An issue's worktree: making it, keeping a worker inside it, and removing it."""
