from support.made_up.acme import PROFILE
from support.made_up.acme.check import AcmeCheck
from turnrec._render.write import Speller, joined


def export(selection):
    speller = Speller(selection, PROFILE, AcmeCheck)
    dialog = [{"who": m.role, **_line(part)} for m in speller.messages for part in m.parts]
    return speller.checked({"dialog": dialog}, dialog)


def _line(part):
    if part["type"] == "tool_call":
        return {"calls": part["name"], "ticket": part["call"]}
    if part["type"] == "tool_result":
        return {"gives": joined(part["content"]), "ticket": part["call"]}
    return {"says": part["text"]}
