"""The one error type whose message is written for the user."""


class SpatialmoError(ValueError):
    """A refusal. Its message is one plain sentence that names the cause."""
