"""The loop that answers the parent's requests, in the process that holds the regressor."""

from __future__ import annotations

import faulthandler
import gc
import os
import resource
import socket
import sys
from importlib.util import find_spec
from typing import Any

from . import wire
from .failures import describe

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def serve(channel: socket.socket) -> None:
    if find_spec("numpy") is None:
        sys.exit(f"NumPy is not installed for {sys.executable}. Install it there.")
    from .fitting import Reply, Surroundings
    from .session import Session

    gc.freeze()  # What is loaded so far is ours, and sweeping it would only slow the exit.
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump for each crash fills the disk
    pid, session = os.getpid(), Session()

    def send(reply: Reply) -> None:
        if os.getpid() != pid:  # the regressor forked, and both copies came back
            os._exit(0)
        channel.sendall(wire.pack({**reply[0], **_new_peak(peak)}, reply[1]))

    while (data := _receive(channel)) is not None:
        peak = _peak_memory()
        try:
            reply = session.answer(*wire.unpack(data), Surroundings(BaseException, send))
        except BaseException as error:
            reply = {"status": "error", "message": describe(error)}, []
        send(reply)


def _receive(channel: socket.socket) -> bytearray | None:
    data = bytearray()
    while missing := wire.missing_bytes(data):
        chunk = channel.recv(min(missing, 1 << 18))
        if not chunk:
            return None
        data += chunk
    return data


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT


def _new_peak(earlier: int) -> dict[str, Any]:
    """Report a spike of memory, which may be too short for the parent's sampling."""
    peak = _peak_memory()
    return {"peak_memory": peak} if peak > earlier else {}
