"""Read-only access to labelled mail in Gmail: sign-in, a metered client, the change stream and a stand-in server."""
