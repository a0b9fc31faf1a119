"""Reading notes: from text to entries, receipts and the cutoff. Start at reader.py."""
