"""One small reader for each harness's transcript. These formats are the harnesses' own, and change."""
