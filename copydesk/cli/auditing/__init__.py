"""The parts of `copydesk check`: finding posts, listing their problems, the baseline, and printing."""
