"""GitHub: its events, its API, and the commands of its runners."""
