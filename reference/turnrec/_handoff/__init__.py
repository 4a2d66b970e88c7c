"""Fitting a record into the next model's window.

handing.py is the entry. history.py gives the items to start from, fitting.py chooses what is kept
of them, and writing.py writes that choice down. Nothing is written until all of it fits.
"""
