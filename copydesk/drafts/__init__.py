"""Turns Markdown and the answers of models into a post, and patches it."""
