"""Read the text of a file that a person saved."""

from __future__ import annotations

import gzip
import json
import re
import unicodedata
import zlib
from pathlib import Path

from ...errors import UsageError

_CODE_FENCE = re.compile(r"(\s*)```\w* *(\n.*)```\s*", re.DOTALL)


def _decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, or else Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    # The order is fixed because statistical detectors take some valid UTF-8 for something else.
    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise UnicodeError("it is not text in a known encoding")
    return decoded.unicode_markup


def read_text(path: Path) -> str:
    """The file's text, with plain newlines and without what copying and pasting adds."""
    try:
        data = path.read_bytes()
        text = _decode(gzip.decompress(data) if path.suffix.lower() == ".gz" else data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"cannot unpack {path}: {error}. Compress or copy it again.") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeError as error:
        raise UsageError(f"cannot read {path}: {error}. Save it as text, in UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(
            f"{path}, line {line}: a NUL character, so this is damaged text or no text at all, "
            "such as a workbook. Save it again as CSV or TOML, in UTF-8."
        )
    text = unicodedata.normalize("NFC", text.lstrip("\ufeff").removesuffix("\x1a"))
    text = re.sub(r"\r(?:\r?\n)?", "\n", text).replace("\xa0", " ")
    fenced = _CODE_FENCE.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text
