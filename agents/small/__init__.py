"""The team for a model of a few billion parameters: easier tasks, and code that makes up for what it cannot do."""
