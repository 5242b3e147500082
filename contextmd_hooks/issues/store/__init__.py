"""An issue as it is stored, and every way to read or change it."""
