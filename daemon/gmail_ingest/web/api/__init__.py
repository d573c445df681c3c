"""The JSON API. Each route is a plain function too, which the pages call."""
