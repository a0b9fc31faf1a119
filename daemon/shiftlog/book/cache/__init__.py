"""The SQLite cache of the records, and all that is looked up in it. The hook imports this: keep it empty."""
