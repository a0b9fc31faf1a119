"""Finding what is broken, doubtful or due."""
