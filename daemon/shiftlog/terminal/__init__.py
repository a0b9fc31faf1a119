"""Holder processes, their terminals, and the processes under them."""
