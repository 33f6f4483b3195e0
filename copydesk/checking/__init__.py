"""Gives sentences their verdicts: finds the claims, gathers evidence, and asks a judge.

A sentence goes this way: `sections.py` makes it a case for a judge (`judge.py`), who is `agents/fact_checker.py`.
`hearing.py` shows the model the evidence, `rulings.py` reads its answer, and `scrutiny.py` holds that to account.
`sections.py` then gives the sentence its verdict and receipts.
"""
