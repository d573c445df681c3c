"""Answers to the everyday questions: what changed, whom we know where, which newsletters come, whom not to mail."""
