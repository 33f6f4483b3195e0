"""What a run knows and still has to do, and the files that show it."""

FORMAT_VERSION = 3  # of state.json
