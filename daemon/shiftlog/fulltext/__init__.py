"""What `recall` and the notebook's search share: words, and an SQLite file that can be made anew."""
