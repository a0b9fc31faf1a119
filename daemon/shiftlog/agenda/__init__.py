"""The agenda: what holds now for an agent, and on whose word.

1. Each change is an entry (records.py): a chat's in its notes, and the owner's in a folder of their own.
2. holding.py works out from all the entries what holds, and checks each order's proof (proof.py) as it does.
3. agenda.py reads those files, and changes.py adds to them. wording.py gives the words that a chat gets.
"""
