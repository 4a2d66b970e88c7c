MARK = "<!-- turnrec transcript -->"


def read(transcript, builder): ...
