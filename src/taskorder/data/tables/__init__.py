"""The readers of users' files."""
