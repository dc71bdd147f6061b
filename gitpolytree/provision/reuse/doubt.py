"""The one way in which any part of this package says "install instead"."""


class DoubtError(Exception):
    """A reused tree might differ from a real install. The message goes in the setup log."""
