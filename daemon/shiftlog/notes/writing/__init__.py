"""Writing notes: entries, receipts, pins and the archive."""
