"""What people and chats are shown: the brief, records as JSON, and matches in the notes."""
