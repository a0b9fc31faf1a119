"""Time: the clock, durations, moments as people write them, timetables and their slots."""
