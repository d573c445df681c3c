"""Claims to a contact, and the export formats. No I/O."""
