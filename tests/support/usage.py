"""The count beside what a provider counted, as a log's `usage` has it."""

from turnrec._handoff.costs import Costs
from turnrec._handoff.estimate import estimator
from turnrec._handoff.families import family_of
from turnrec._render import Conversation, Message
from turnrec._render.conversation import Changes


def growth(record, least=8000):
    """For each stretch of `least` tokens or more: the model, our count, and the provider's.

    A log lacks the agent's prompt and tools, so only the growth of the input can be compared. A
    stretch ends early where the input shrinks or the model changes.
    """
    model, start, last, messages = None, 0, 0, []
    for node in record.path():
        if node["type"] != "turn":
            model = None
            continue
        if used := node.get("usage", {}).get("input"):
            goes_on = model and model == node["author"].get("model") and used >= last
            if done := goes_on and used - start >= least:
                family = family_of({"model": model})
                costs = Costs(estimator(family.tokenizer), family)
                ours = costs.request(Conversation(messages, [], Changes())) - family.request
                yield model, ours, used - start
            if done or not goes_on:
                model, start, messages = node["author"].get("model"), used, []
            last = used
        messages.append(Message(node["role"], node["parts"]))
