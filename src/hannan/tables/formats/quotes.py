"""Quotation marks that quote nothing, as in 5" pipe, and would swallow the lines after them."""

import re
from collections.abc import Iterator

_QUOTE = b'"'


def stray_quotes(data: bytes, separators: str) -> Iterator[int]:
    """Where the marks are that do not enclose a whole cell."""
    ends = re.escape(separators.encode()) + rb"\r\n"
    sound = re.compile(rb'(?:[^"]++|(?<![^%b])(?:"[^"]*+")++(?![^%b]))*+' % (ends, ends))
    at = -1
    while (match := sound.match(data, at + 1)) and (at := match.end()) < len(data):
        yield at


def without_open_quotes(lines: bytes, separators: str) -> bytes:
    """With an apostrophe for each mark that a title or a comment opens and never closes."""
    text = bytearray(lines)
    for at in stray_quotes(lines, separators):
        start = lines.rfind(b"\n", 0, at) + 1
        if at == start or lines.startswith(b"# ", start):
            text[at] = ord("'")
    return bytes(text)


def with_quotes_escaped(data: bytes, separator: str) -> bytes:
    """Quote each cell that has a lone mark, so that the mark is text, as spreadsheets take it.

    One that opens a cell among others is left, for it has probably lost its partner.
    """
    mark = separator.encode()
    rest_of_cell = re.compile(rb"[^%b\r\n]*" % re.escape(mark))
    parts, done = list[bytes](), 0
    for at in stray_quotes(data, separator):
        if at < done:
            continue
        line = data.rfind(b"\n", 0, at) + 1
        start = max(line, data.rfind(mark, line, at) + 1)
        cell = match[0] if (match := rest_of_cell.match(data, start)) else b""
        is_note = data.startswith(b"#", line) or (
            start == line and not data.startswith(mark, start + len(cell))
        )
        if cell.count(_QUOTE) % 2 if start < at else is_note:
            parts += data[done:start], _QUOTE, cell.replace(_QUOTE, 2 * _QUOTE), _QUOTE
            done = start + len(cell)
    return b"".join([*parts, data[done:]])
