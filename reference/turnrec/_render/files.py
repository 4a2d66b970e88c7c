"""Files: sent as they are where the target takes them, and otherwise as text."""

from base64 import b64decode

from turnrec._core.parts import text
from turnrec._core.types import Entry, Part
from turnrec._core.vendor import data_of
from turnrec._render import wording
from turnrec._render.conversation import Changes
from turnrec._traits.profile import IMAGES, Profile

_MAGIC = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_TEXTS = ("text/", "application/json", "application/xml", "application/yaml")


def fitted(
    file: Part, profile: Profile, item: Entry, changes: Changes, *, allowed: bool, own: bool
) -> Part:
    """The file, or text in its place.

    `allowed`: its seat can hold a file. `own`: it came from the API and maker that it goes to,
    so a file id or an unusual type is known to be good.
    """
    if profile.media is None or (own and allowed and _kept_by_provider(file, profile)):
        return file
    stated = file.get("media_type", "").split(";")[0].strip().lower()
    data = file.get("data")
    kind = (data and _image_type(data)) or stated
    if data:
        too_large = kind in IMAGES and len(data) > (profile.max_image_bytes or len(data))
        takes = kind in profile.media and not too_large
    else:
        takes = kind in profile.links and file.get("uri", "").startswith(("https://", "http://"))
    if allowed and takes:
        if kind != stated:
            changes.add("file", item, "an image's media type was corrected from its content")
        return {**file, "media_type": kind}
    if data and (not kind or kind.startswith(_TEXTS)) and (words := _decoded(data)):
        changes.add("file", item, "a text file is given as quoted text")
        return text(wording.quotation(words, kind="file", name=wording.file_name(file)))
    changes.add("file", item, "a file that cannot be sent there is named in a note")
    return text(wording.missing_file(file))


def _kept_by_provider(file: Part, profile: Profile) -> bool:
    whole = file.get("uri") or (file.get("data") and "media_type" in file)
    data = data_of(file)
    common = data.get("type") in profile.checked_blocks and data.get("field") != "file_id"
    return "type" in data and bool(whole) and not common


def _image_type(data: str) -> str | None:
    start = b64decode(data[:16])
    if start[:4] == b"RIFF" and start[8:] == b"WEBP":
        return "image/webp"
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)


def _decoded(data: str) -> str | None:
    try:
        words = b64decode(data).decode("utf-8-sig")
    except ValueError:
        return None
    return None if "\0" in words else words
