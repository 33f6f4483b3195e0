"""`copydesk refresh`: reads the sources again, and mends what their changes touch."""
