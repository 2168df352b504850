"""A regressor's output, of which only the two ends are kept."""

from __future__ import annotations

import re

_HEAD, _TAIL = 2_000, 6_000
# What Python's report of a fatal signal says about the harness, and not about the regressor.
_HARNESS_LINES = re.compile(
    r'^  File ".*(?:/pytest_erbench/running/|/erbench_child.py|importlib).*", line \d+ in .*\n'
    r"|^Extension modules: .*\n",
    re.MULTILINE,
)


class Output:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        excess = len(self._kept) - _HEAD - _TAIL
        if excess > 0:
            del self._kept[_HEAD : _HEAD + excess]
            self._dropped += excess

    def take(self) -> str:
        """The text so far, which is then forgotten."""
        kept, dropped = self._kept, self._dropped
        self._kept, self._dropped = bytearray(), 0
        if dropped:
            kept[_HEAD:_HEAD] = f"\n[... {dropped:,} bytes left out ...]\n".encode()
        return _HARNESS_LINES.sub("", kept.decode("utf-8", "replace"))
