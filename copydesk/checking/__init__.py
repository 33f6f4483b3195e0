"""Gives each sentence of a post its verdict and its receipts. Start in `checker.py`, and read in this order:

1. `claims.py`: the sentence becomes a claim, which knows its place in the draft.
2. `evidence.py`: code picks the passages of the sources that bear on it.
3. `verdict_cache.py`: if neither has changed since the last check, the old verdict stands.
4. `judging.py`: the judge, who is `agents/fact_checker.py`, reads the claim beside its evidence.
5. `rulings.py`: the judge answers with a ruling, which code verifies, with `figure_checks.py` for the figures.

The evidence that a verified ruling points to becomes the sentence's receipts.

For errata, `proofs.py` confirms what a model reports. `report.py` is the result of `check`, and `patch.py` its fixes.
"""
