"""shiftlog's own account of each shift: messages, replies, and actions with their outcomes.

A reader (harness/transcripts) turns rows into facts. account.py turns facts into events. recorder.py
writes those to the shift's file as they come. The seed, `history` and `recall` read only those files.
"""
