"""Gives sentences their verdicts: finds the claims, gathers evidence, and asks a judge.

Start at `sections.py`. `judge.py` says what a judge is; `hearing.py` is how a strong one is questioned.
"""
