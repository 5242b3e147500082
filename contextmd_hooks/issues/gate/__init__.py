"""The Definition of Done."""
