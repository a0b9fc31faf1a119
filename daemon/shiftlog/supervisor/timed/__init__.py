"""Work that goes by the clock: slots, jobs, the digest and chores."""
