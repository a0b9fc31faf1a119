"""One module for each command."""

ABOUT = "Restarts long-running agent chats every day, and loses no work."

COMMANDS = {
    "Every day": {
        "status": "What each agent is doing, and what needs you",
        "digest": "What each agent did, will do next and cost",
        "agenda": "What holds now: orders, pins, todos and questions",
        "order": "Give a standing order",
        "todo": "Add something to do, and perhaps a time to wake the agent for it",
        "done": "End an item on the agenda",
        "answer": "Answer an agent's question, or allow or deny its request",
        "attach": "Sit at a chat",
        "send": "Type one message into a chat, or queue it",
        "recall": "Search notes, the board and every shift's history",
    },
    "Setting up": {
        "demo": "Watch a day's handovers, with scripted chats",
        "add": "Add an agent",
        "job": "Give an agent work on a timetable",
        "service": "Install the daemon as a background service",
        "pair": "Pair a phone, through Telegram or Matrix",
        "doctor": "Check that all will work unattended",
    },
    "Running agents": {
        "start": "Start agents that are stopped or have failed",
        "stop": "Ask for notes, then stop",
        "restart": "Hand over to a new chat now",
        "peek": "Print a chat's screen",
        "withdraw": "Take a queued message out of an agent's inbox",
        "dismiss": "Close an incident that tells of something past",
        "rename": "Give an agent another name, with all that it knows",
        "remove": "Stop an agent and take it out of the config",
    },
    "Looking back": {
        "audit": "Every handover, with its receipt",
        "history": "What was said and done in the last shift and this one",
        "notes": "The entries of a notes file, as shiftlog reads them",
        "usage": "Tokens and money, by day",
        "report": "A month at a glance, as one HTML page",
        "reopen": "Open a copy of an old chat, to question it",
        "logs": "The daemon's log",
    },
    "Upkeep": {
        "init": "Make the home folder and its config",
        "run": "Run the daemon in the foreground",
        "reload": "Apply a changed config",
        "backup": "Put all that cannot be remade in one file",
        "restore": "Make a home from a backup",
        "schedule": "An agent's coming restarts and jobs",
        "seed": "The first message that a new chat would get now",
        "metrics": "Figures for Prometheus",
        "completion": "Tab completion for bash, zsh or fish",
    },
    "Mostly for agents": {
        "note": "Add an entry to the notes",
        "pickup": "Sign for the notes",
        "read": "Print the notes, the catch-up, the seed or a month's archive",
        "ask": "Put a question to the owner, and go on working",
        "post": "Put a message on the shared board",
        "board": "Read the board",
        "hold": "Put off scheduled handovers during a long job",
        "book": "The project notebook: what is decided, open and learned",
    },
    "For harnesses": {"hook": "Take a harness's hook event on standard input"},
}
BRIEF = ("Running agents", "Looking back", "Upkeep", "Mostly for agents")
UNLISTED = ("For harnesses",)
