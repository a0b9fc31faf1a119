"""shiftlog's own account of each shift: messages, replies, and actions with their outcomes.

A reader (harness/transcripts) turns rows into facts. event_builder.py turns facts into events. recorder.py
drives both as the chat goes, and store.py writes the events to the shift's file. The seed, `history` and
`recall` read only those files.
"""
