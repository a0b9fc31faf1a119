"""A message's way to a chat, from who sent it to whether it arrived.

1. caller.py says who runs a command. That gives the message its sender (sender.py), once and for good.
2. A message that must wait lies in the journal's inbox. queue.py says which goes next, and by which route.
3. wording.py gives the words that the chat gets. Only the owner's are unmarked.
4. deliver.py is the one loop that types them. It asks typist.py for the next keys, and verdict.py whether the
   chat has the message. A hook may carry it instead (hook_mail.py).
5. sent_log.py records who sent it, and the history takes the sender from there.
"""
