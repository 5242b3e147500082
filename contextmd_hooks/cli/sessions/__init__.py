"""Commands for handoffs, loops, the queue and unattended runs."""
