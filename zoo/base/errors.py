"""Errors that are meant for the user to read."""

import errno
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

MAX_LISTED = 50
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class ZooError(Exception):
    """Work failed for a known reason. The command line exits with status 1."""


class InputError(ZooError, ValueError):
    """A wrong call or bad input. The command line exits with status 2."""


def too_new(path: object) -> InputError:
    return InputError(f"{path} was saved by a newer auditory-zoo. Upgrade to open it.")


def explain(error: Exception) -> str:
    """A known failure as the user should read it. The system's own come without a cure."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    cure = ""
    if error.errno in DISK_FULL:
        cure = " Free some space, and give the same command again. Finished fits are kept."
    elif error.errno in (errno.EACCES, errno.EROFS):
        cure = " Change its permissions, or choose another place with --out, ZOO_HOME or ZOO_DATA."
    return f"{error.filename}: " * bool(error.filename) + f"{error.strerror}.{cure}"


def printable(text: object) -> str:
    """Spells out the characters that a terminal would obey, or could not show."""
    return CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of the known names, or else all of them."""
    choices = sorted(set(known))
    if close := get_close_matches(name.lower(), choices):
        return f"Did you mean {' or '.join(close)}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def some_of(names: Collection[str], shown: int = 12) -> str:
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(sorted(names)[:shown]) + rest


def spelt_out(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def refuse_all(problems: Sequence[str], heading: str) -> None:
    """Report every problem at once, so that the user can mend them in one go."""
    if problems:
        lines = [heading, *problems[:MAX_LISTED]]
        if len(problems) > MAX_LISTED:
            lines.append(f"and {len(problems) - MAX_LISTED} more")
        raise InputError("\n  ".join(lines))
