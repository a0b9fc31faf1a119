"""Adding records and changing them."""
