"""The project notebook: what is decided, open and learned. It knows nothing of the daemon or of harnesses.

Imports point down this list only:

    hook.py, setup.py       What a chat is told unasked; making a new notebook.
    checking/, importing/   Finding faults; bringing in other tools' files.
    reading/                The brief, records as JSON, and matches in the notes.
    claims/                 Plans, assessments, reviews and acceptance.
    editing/                Adding records and changing them.
    notebook.py             An open notebook, and its write lock.
    upkeep/                 The archive, long logs, the pins and the index pages.
    cache/                  SQLite, and all that is looked up in it.
    records/                One record and its file.
    focus.py, place.py      Each chat's task; where the files are.
"""
