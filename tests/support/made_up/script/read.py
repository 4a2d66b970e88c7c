from turnrec._history.parts import UNKNOWN, text


def split(original):
    return [original.text().splitlines()[1:]]


def build(lines, builder):
    for line in lines:
        role, words = line.split("> ", 1)
        builder.turn(role, UNKNOWN, [text(words)])
