"""The machine's work, carried out on threads. Each piece is safe to repeat, and answers with an event."""
