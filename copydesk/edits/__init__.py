"""Brings the author's edits to a run's Markdown files into the stored post and outline."""
