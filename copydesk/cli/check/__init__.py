"""`copydesk check`: the command, its report and its baseline."""
