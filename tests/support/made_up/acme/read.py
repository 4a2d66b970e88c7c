from support.made_up.acme import PROFILE
from turnrec._history.parts import only, text
from turnrec._import.api import Reader
from turnrec._traits.shapes import messages_in


def split(original):
    return original.documents()


def build(row, builder):
    reader = AcmeReader(builder)
    for line in messages_in(row.value, "dialog"):
        reader.add_request_turn(line["who"], [reader.part(line)])


def reply(body, builder):
    reader = AcmeReader(builder)
    builder.turn("assistant", reader.author(body["model"]), [reader.part(body["line"])])


class AcmeReader(Reader):
    profile = PROFILE

    def part(self, line):
        if "calls" in line:
            call = self.builder.call(line["calls"], "{}", line["ticket"])
            return self.with_vendor_data(call, only(line, "ticket", "type"))
        if "gives" in line:
            return self.builder.result(line["gives"], line["ticket"])
        return text(line["says"])
