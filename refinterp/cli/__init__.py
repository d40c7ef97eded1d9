"""The command line: a file a command, which parses, calls the library and prints.

A command is the `command` of `refinterp.cli.NAME`, or an entry point in the group
`refinterp.commands`. Only the one that is run gets imported. `options` holds what they share, `duration`
reads `--time`, and `streams` copes with standard streams that are closed.
"""

import gc
import importlib
import json
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from refinterp.cli.streams import drop_unwritable_output, open_closed_streams
from refinterp.errors import InputError, UndefinedBehaviorError
from refinterp.terminal import printable
from refinterp.verdict import Verdict

BAD_INPUT = 2
INTERNAL_ERROR = 70  # Python's own status for a traceback is 1, which would read as "the compiler is wrong"
BROKEN_PIPE = 141


class Signalled(BaseException):
    """Unwinds a command that was told to stop, so that it removes its temporary files."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.status = 128 + number


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda number, _: handler(number)) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _stop(number: int) -> NoReturn:
    raise Signalled(number)


def print_error(message: str) -> None:
    click.echo("error: " + printable(message, keep="\n\t"), err=True)


@contextmanager
def _uncollected() -> Iterator[None]:
    """What is imported lives until the end, and searching it for garbage is a tenth of a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _own_commands() -> set[str]:
    return {module.name for module in pkgutil.iter_modules(__path__)} - {"duration", "options", "streams"}


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points  # slow, and `run` must start quickly

    return {point.name: point for point in entry_points(group="refinterp.commands")}


def _fail(message: str, status: int, arguments: Sequence[str], **extra: str) -> NoReturn:
    with suppress(OSError):
        print_error(message)
    _exit(message, status, arguments, **extra)


def _exit(message: str, status: int, arguments: Sequence[str], **extra: str) -> NoReturn:
    if "--json" in arguments:
        with suppress(OSError):  # the error may be that nothing can be printed
            click.echo(json.dumps({"error": message, **extra}))
    sys.exit(status)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_own_commands() | _entry_points().keys())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        with _uncollected():
            if cmd_name in _own_commands():
                command = importlib.import_module(f"{__name__}.{cmd_name}").command
            elif point := _entry_points().get(cmd_name):
                command = point.load()
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing and any(p.name == "flagfile" for p in command.params):
            from refinterp.cli.options import with_flagfiles_expanded  # it imports the interpreter

            rest = with_flagfiles_expanded(rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        # One that is ignored, as under nohup, stays so.
        fatal = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
        # Caught here because click would turn both into exit status 1, which is a verdict.
        try:
            with handling(fatal, _stop):
                super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            _stop(signal.SIGINT)
        except BrokenPipeError:
            sys.exit(BROKEN_PIPE)

    def main(self, args: Sequence[str] | None = None, *rest: Any, **settings: Any) -> Any:
        arguments = sys.argv[1:] if args is None else args
        settings["standalone_mode"] = False
        open_closed_streams()
        try:
            sys.exit(super().main(arguments, *rest, **settings))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(BAD_INPUT)
        except click.ClickException as error:
            _fail(error.format_message(), BAD_INPUT, arguments)
        except click.Abort:
            sys.exit(128 + signal.SIGINT)
        except Signalled as signalled:
            _exit(str(signalled), signalled.status, arguments)
        except UndefinedBehaviorError as error:
            _fail(str(error), Verdict.INCONCLUSIVE.exit_status, arguments, verdict=Verdict.INCONCLUSIVE)
        except InputError as error:
            _fail(str(error), BAD_INPUT, arguments)
        except OSError as error:
            _fail(
                f"{error.filename}: {error.strerror}" if error.filename else str(error), BAD_INPUT, arguments
            )
        except MemoryError:
            _fail("out of memory", BAD_INPUT, arguments)
        except Exception as error:
            traceback.print_exc()
            _fail(f"this is a bug in refinterp: {error!r}", INTERNAL_ERROR, arguments)
        finally:
            drop_unwritable_output()


@click.group("refinterp", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refinterp")
def main() -> None:
    """Did the compiler compute this dispatch correctly?

    Exit status: 0 it did, 1 it did not, 2 bad input or usage, 3 undecided.
    """
