"""The board that agents and people share."""
