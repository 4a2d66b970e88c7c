"""Experiments in which every item goes through every arm, and every trial is a record.

provenance.py and fidelity.py each define a `Probe` (trials.py). running.py fills a folder with its
trials, and reporting.py works from that folder alone.
"""
