"""What every part needs. Standard library only."""
