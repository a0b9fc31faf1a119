"""Text: decoding it, making it safe to show or to quote, and fitting it into a size."""
