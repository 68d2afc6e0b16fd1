"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy, in words fit to show to a user.

    >>> import numpy as np, engine
    >>> try:
    ...     engine.optical_flow(np.eye(16), np.eye(16), smoothness=0)
    ... except engine.InputError as error:
    ...     print(error)
    A smoothness of 0 cannot be used. Give one from 0.01 to 100.
    """
