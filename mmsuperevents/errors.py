"""The error that users can act on."""


class InputError(ValueError):
    """A fault in the user's files or settings.

    The message names the file, the place and the remedy. The command line prints it
    without a traceback.
    """
