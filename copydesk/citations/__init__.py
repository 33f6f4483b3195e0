"""Turns a post's receipts into marks, footnotes and references. Code alone numbers them."""
