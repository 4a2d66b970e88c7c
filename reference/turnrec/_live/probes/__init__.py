"""Experiments on a model. Each item (a generated task) is run in each arm (a condition).

One item in one arm is a trial, and is saved as a record.

provenance.py and fidelity.py each define a `Probe` (trials.py). run.py fills a folder with its
trials, and report.py works from that folder alone.
"""
