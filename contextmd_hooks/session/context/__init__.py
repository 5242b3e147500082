"""How full the context and the usage quota are."""
