"""The errors that are the user's to fix. The command line prints them and exits 2."""


class InputError(Exception):
    """Bad input or usage. The message names the cause and, in IR, the line."""


class UnsupportedOpError(InputError):
    """The program uses an op, or a form of one, that the interpreter lacks."""

    def __init__(self, op: str, message: str) -> None:
        super().__init__(op, message)
        self.op = op

    def __str__(self) -> str:
        return str(self.args[1])


class LimitError(InputError):
    """The program is past a stated limit on nesting, loop steps or memory."""


class MachineError(InputError):
    """A full disk, a damaged install or an old driver. It says nothing of the compiler or of the program."""


class UndefinedBehaviorError(InputError):
    """The program has no meaning on these inputs, so no compiler can be wrong about it."""
