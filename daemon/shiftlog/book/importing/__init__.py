"""Bringing in the files of other tools.

Each tool has a module with `NAME`, `recognises(path)` and `read(path, warnings)`. `read` returns the records,
and adds to `warnings` whatever it left out. `merge.py` picks the module and saves the records.
"""
