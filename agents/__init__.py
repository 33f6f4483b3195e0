"""One file per role. Roles return values; they never change the state or print.

A new role has its file here, its prompt in configs/prompts/, its stage in pipelines/stages/, and its place in
pipelines/blog.py. See "Adding a role" in docs/architecture.md.
"""
