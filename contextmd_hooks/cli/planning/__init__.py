"""Commands for the files in `.planning/`."""
