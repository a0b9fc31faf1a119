"""The machine's work, carried out on threads. Each piece is safe to repeat, and answers with an event.

Each class is given only the parts that it needs. crew.py puts them together for one shift.
"""
