"""What the contact webhook has told each receiver, and has yet to tell."""
