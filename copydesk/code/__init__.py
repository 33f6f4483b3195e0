"""The code examples and diagrams of a post: what can be told by reading them, and by running them in a sandbox."""
