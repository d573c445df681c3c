"""Takes an erased person out of stored mail and of mail that comes later, knowing nothing of them but hashes."""
