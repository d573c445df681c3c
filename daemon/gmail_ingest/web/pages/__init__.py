"""The console: server-rendered pages on the functions of the API."""
