"""The parts of a text: quotes, signatures, footers and contact blocks."""
