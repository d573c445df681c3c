import os

# `make soak` sets it.
SOAK = bool(os.environ.get("SOAK"))
