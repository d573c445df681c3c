"""The files that hold mail: .eml, mbox and archives."""
