"""contextmd. Every module here is internal; docs/architecture.md lists the public surface."""

__version__ = "0.2.0"
