"""One module for each command."""

ABOUT = "Restarts long-running agent chats every day, and loses no work."

COMMANDS = {
    "For you: setting up": {
        "demo": "Watch a day's handovers, with scripted chats",
        "init": "Make the home folder and its config",
        "add": "Add an agent",
        "run": "Run the daemon in the foreground",
        "service": "Install the daemon as a background service",
        "reload": "Apply a changed config",
        "doctor": "Check that all will work unattended",
        "completion": "Tab completion for bash, zsh or fish",
    },
    "For you: checking": {
        "status": "What each agent is doing, and how its last restart went",
        "digest": "What waits on you, and what each agent did, will do next and cost",
        "usage": "Tokens and money, by day",
        "audit": "Every handover, with its receipt",
        "report": "A month at a glance, as one HTML page",
        "metrics": "Figures for Prometheus",
        "notes": "The entries of a notes file, as shiftlog reads them",
        "seed": "The first message that a new chat would get now",
        "reopen": "Open a copy of an old chat, to question it",
        "schedule": "An agent's coming restarts and jobs",
        "logs": "The daemon's log",
    },
    "For you: running agents": {
        "start": "Start agents that are stopped or have failed",
        "stop": "Ask for notes, then stop",
        "restart": "Hand over to a new chat now",
        "attach": "Sit at a chat",
        "peek": "Print a chat's screen",
        "send": "Type one message into a chat, or queue it",
        "answer": "Answer an agent's question",
        "withdraw": "Take a queued message out of an agent's inbox",
        "dismiss": "Close an incident that tells of something past",
    },
    "For you and the agents": {
        "recall": "Search notes, the board and every shift's history",
        "history": "What was said and done in the last shift and this one",
        "book": "The project notebook: what is decided, open and learned",
    },
    "For the agents themselves": {
        "note": "Add an entry to the notes",
        "pickup": "Sign for the notes",
        "read": "Print the notes, the catch-up, the seed or a month's archive",
        "ask": "Put a question to the owner, and go on working",
        "post": "Put a message on the shared board",
        "board": "Read the board",
        "hold": "Put off scheduled handovers during a long job",
        "hook": "Take a harness's hook event on standard input",
    },
}
