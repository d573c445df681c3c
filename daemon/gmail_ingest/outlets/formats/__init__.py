"""How a contact is written in each export format."""
