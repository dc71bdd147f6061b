"""The checks of `doctor`. Each finding names its fix."""
