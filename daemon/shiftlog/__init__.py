"""Daily handovers for long-running AI agent chats."""

__version__ = "0.3.0"
