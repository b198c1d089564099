"""The one exception for faults that a user can mend."""


class ClutterError(ValueError):
    """Bad input, settings or files. The message is one line that names the cause."""
