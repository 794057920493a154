"""The ``zoo`` command. Each command imports its job when it runs, so that help is instant."""

import atexit
import gc
import io
import os
import re
import sys
from typing import Any

import click

from ..base.errors import InputError, ZooError, explain, printable
from . import authoring, browse, jobs, studies

OBJECTS_BETWEEN_COLLECTIONS = 100_000
SPACED_LIST = re.compile(r"Got unexpected extra|No such option\W+\d")


class BadInput(click.ClickException):
    exit_code = 2


class Zoo(click.Group):
    """Turns known failures into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except click.UsageError as error:
            if SPACED_LIST.match(error.format_message()):
                hint = "Separate a flag's values by commas, as in --snr -9,-6,0."
                raise BadInput(f"{error.format_message().rstrip('.')}. {hint}") from None
            raise
        except InputError as error:
            raise BadInput(printable(error)) from None
        except (ZooError, OSError) as error:
            raise click.ClickException(printable(explain(error))) from None


@click.group(cls=Zoo, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="auditory-zoo")
def main() -> None:
    """Models of how brains hear speech in noise, compared on identical trials.

    \b
    Start with:
      zoo run --backbone kell --dynamics predify --noise scene
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Threads that spin while idle make torch many times slower on cores that are shared.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors then take fewer page faults
    # Searching the libraries' objects for garbage would take a third of start-up, and of exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


for command in (*jobs.COMMANDS, *studies.COMMANDS, *authoring.COMMANDS, *browse.COMMANDS):
    main.add_command(command)
