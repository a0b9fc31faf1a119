"""What keeps the notebook's folder in order after a write."""
