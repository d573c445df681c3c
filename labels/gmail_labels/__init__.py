"""Gmail and nothing else: sign-in, client, errors, quota, changes and a stand-in server."""
