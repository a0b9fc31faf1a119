"""Messages to a chat."""
