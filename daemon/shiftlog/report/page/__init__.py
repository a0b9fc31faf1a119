"""`report`: one HTML page that loads nothing."""
