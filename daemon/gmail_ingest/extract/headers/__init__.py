"""What a message's headers say."""
