"""The hook executables: each reads one event, calls the library and answers."""
