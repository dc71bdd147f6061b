"""Sandboxes in which an agent can work on its set and nothing else."""
