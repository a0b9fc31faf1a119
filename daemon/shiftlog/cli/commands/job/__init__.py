"""`job`: one module for each of its commands. editing.py is none, but serves them."""

ABOUT = "Messages that an agent gets on a timetable."
COMMANDS = {
    "Commands": {
        "add": "Add a job to the config",
        "list": "Each job, when it comes next, and how it last went",
        "run": "Give a job to its agent now",
        "remove": "Take a job out of the config",
    }
}
BRIEF = UNLISTED = ()
