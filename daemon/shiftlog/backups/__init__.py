"""Making a backup, and making a home from one."""
