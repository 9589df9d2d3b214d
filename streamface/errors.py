"""The error that users are meant to see."""


class StreamfaceError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""
