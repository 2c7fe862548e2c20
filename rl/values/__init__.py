"""Q-functions: the table, any network, and the compiled pattern network."""
