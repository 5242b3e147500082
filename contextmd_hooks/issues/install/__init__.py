"""What `init` writes into a repository: git hooks and GitHub workflows."""
