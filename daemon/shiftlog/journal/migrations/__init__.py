"""The journal's tables, as the steps that made them. A change adds a step; released steps are never edited.

A step uses no other module of shiftlog's, so that it does the same in every later release. It is given the
owner's name, unless it is only making a private copy to read.
"""

from shiftlog.journal.migrations import to_1, to_2, to_3

MIGRATIONS = (to_1.migrate, to_2.migrate, to_3.migrate)
VERSION = len(MIGRATIONS)
