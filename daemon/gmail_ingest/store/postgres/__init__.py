"""The server, connections and migrations."""
