"""The notes file: entries, receipts and handover lines."""
