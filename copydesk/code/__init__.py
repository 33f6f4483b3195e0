"""Checks a post's code examples and diagrams, and holds the sandbox and the workbench on which all code runs."""
