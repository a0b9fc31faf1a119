"""Brings up loopback in a new network namespace, then runs the command given."""

import fcntl
import os
import socket
import struct
import sys

SET_FLAGS, UP_LOOPBACK_RUNNING = 0x8914, 0x49

with socket.socket() as handle:
    fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_LOOPBACK_RUNNING))
os.execvp(sys.argv[1], sys.argv[1:])
