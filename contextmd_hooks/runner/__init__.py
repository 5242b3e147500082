"""Unattended runs: one `claude -p` session after another until the work is checked."""
