"""Taking a run back to where it was after one of its sessions."""
