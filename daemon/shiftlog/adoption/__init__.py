"""Taking over from a chat that shiftlog did not start.

`add --adopt` finds the conversation (finding.py) and journals a handover from it (request.py). The daemon
then makes it the history of shift 0 (reading.py), and goes on as after any chat that wrote no notes.
"""
