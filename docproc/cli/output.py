"""Data goes to standard output, always as UTF-8, and messages to standard error."""

import re
import sys

import msgspec

# Control characters, and those that turn the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A document's text or a file's name, with nothing left in it that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def say_no_warehouse(name: str) -> None:
    say(f"There is no warehouse at {name} yet. Start with `docproc run FOLDER`.")


def json_line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def print_json(value: object, indent: int = -1) -> None:
    _write(msgspec.json.format(json_line(value), indent=indent) + b"\n" if indent > 0 else json_line(value))


def print_text(text: str) -> None:
    _write(text.encode())


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
