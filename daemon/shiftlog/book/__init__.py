"""The project notebook: what is decided, open and learned. It knows nothing of the daemon or of harnesses."""
