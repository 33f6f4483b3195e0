"""What the roles may do besides answering: read the sources, run commands, and browse the web."""
