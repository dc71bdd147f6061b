"""Parse, ask and render."""
