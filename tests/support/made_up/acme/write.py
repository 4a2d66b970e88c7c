from support.made_up.acme import PROFILE
from support.made_up.acme.check import AcmeCheck
from turnrec._render.write import RequestWriter, join_texts


def export(selection):
    writer = RequestWriter(selection, PROFILE, AcmeCheck)
    dialog = [{"who": m.role, **_line(part)} for m in writer.messages for part in m.parts]
    return writer.checked({"dialog": dialog}, dialog)


def _line(part):
    if part["type"] == "tool_call":
        return {"calls": part["name"], "ticket": part["call"]}
    if part["type"] == "tool_result":
        return {"gives": join_texts(part["content"]), "ticket": part["call"]}
    return {"says": part["text"]}
