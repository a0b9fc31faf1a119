"""The phone: a private chat between the owner and shiftlog, in a messaging app.

`conversation.py` says what a message means, and `cards.py` what is sent; both are pure. `desk.py` acts, and
`line.py` carries messages between the desk and a service, of which `telegram.py` and `matrix.py` are two.
"""
