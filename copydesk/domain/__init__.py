"""The data that the team works on, and pure functions of it."""

FORMAT_VERSION = 3  # of state.json
