"""`book`: one module for each of the notebook's commands.

These are no commands, but serve them: asking, common_arguments, field_arguments, opening, printing and
reviewer_choice.
"""

ABOUT = "The project notebook: what is decided, open and learned."

COMMANDS = {
    "Most used": {
        "init": "Make a notebook for this project",
        "brief": "The rules, your task, and what is decided and open",
        "search": "The records that best match some words",
        "list": "Open records; yours, a colleague's, or the tasks that are ready",
        "show": "One record, with its links and log",
        "add": "Add a task, question, finding, decision or source",
        "log": "Add an entry to a record's log",
        "start": "Take a task, and make it this chat's focus",
        "close": "Close a record, with its result, answer or reason",
    },
    "Upkeep": {
        "edit": "Change a record's body or fields",
        "reopen": "Open a closed record again",
        "link": "Link one record to another",
        "unlink": "Remove a link",
        "check": "What is broken, doubtful or due",
        "tidy": "Archive every closed record now, and remake the index",
        "import": "Bring in another tool's files",
    },
    "Governed claims": {
        "plan": "Say what a task is for and what it relies on, before the work",
        "assess": "Weigh a claim, in six steps",
        "review": "Give a verdict on someone else's record, or ask a fresh chat for one",
        "accept": "Make a proposed record active, or agree to a change to a pinned rule",
        "dependents": "Everything that relies on a record",
    },
}
BRIEF = ("Upkeep", "Governed claims")
UNLISTED = ()
