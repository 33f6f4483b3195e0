"""The data that the team works on, and pure functions of it."""
