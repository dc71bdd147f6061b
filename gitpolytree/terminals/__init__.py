"""Opening a launch in another terminal."""
