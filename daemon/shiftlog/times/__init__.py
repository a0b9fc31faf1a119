"""Time: the clock, durations, timetables and their slots."""
