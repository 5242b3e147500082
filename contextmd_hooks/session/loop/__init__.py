"""Loops: starting one, checking its work, and the rules that end it."""
