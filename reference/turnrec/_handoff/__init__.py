"""Fits a record's context into a model's window. A handoff goes through these modules in order:

    target.py      the recipient, its API, and its token budget: the window less the reserve
    candidates.py  every item that the recipient would get if the window were unlimited
    priorities.py  the policy: the order in which items are added and lengthened
    fit.py         how many steps of that order fit the token budget
    summary.py     a summary of what is left out, if there is a summariser
    entries.py     the entries that record the result

hand_off.py has the entry points, and writes nothing until everything fits. cuts.py shortens an
item, to the stretches that excerpts.py chooses. standing_rules.py finds the user's rules.
briefing.py writes the note that opens the new context, and work.py makes that note's lists from
what calls.py reads in the tool calls. answered.py marks the messages whose replies are left out.
count.py, costs.py, families.py, estimate.py and tokenizers.py count tokens.
"""
