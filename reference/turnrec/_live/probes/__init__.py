"""Experiments in which every item goes through every arm, and every trial is a record.

provenance.py and fidelity.py each define a `Probe` (trials.py). run.py fills a folder with its
trials, and report.py works from that folder alone.
"""
