"""Every error that pullweight raises on purpose."""


class PullweightError(Exception):
    """The base class. Its message is written for the user."""


class InputError(PullweightError):
    """The data is missing, unreadable, or not what the profile describes."""


class ProfileError(PullweightError):
    """The profile is invalid."""


class ModelError(PullweightError):
    """A saved file is damaged or too new, or a model does not suit the data."""


class UsageError(PullweightError):
    """An option or argument is invalid."""
