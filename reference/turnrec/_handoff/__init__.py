"""Fitting a record into a model's window.

    offer.py     what the recipient would be given if the window had no end
    worth.py     the order in which it is let in, which is the same for every window
    fit.py       how far along that order the room reaches
    store.py     the entries that record the choice

cuts.py shortens an item, work.py tells older work in brief, briefing.py explains the result, and
summary.py asks a summariser. hand_off.py and compact.py are the two entries. Nothing is written
until all of it fits.
"""
