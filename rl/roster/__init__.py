"""Players by name, the same in every command."""
