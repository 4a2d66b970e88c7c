"""Sends a file as it is where the target takes it, and otherwise as text or as a note."""

import re
from base64 import b64decode
from io import BytesIO

from turnrec._core.types import Entry, Part
from turnrec._history.parts import text
from turnrec._history.vendor import data_of
from turnrec._render import wording
from turnrec._render.conversation import Changes
from turnrec._traits.profile import IMAGES, FileLimits, Profile

_MAGIC_BYTES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF....WEBP": "image/webp",
    b"RIFF....WAVE": "audio/wav",
}
_TEXTS = ("text/", "application/json", "application/xml", "application/yaml")


def sendable(
    file: Part, profile: Profile, item: Entry, changes: Changes, allowed: bool, native: bool
) -> Part:
    """The file, or a text part in its place.

    `allowed` says that the message's role can hold a file. `native` says that the file came from
    the API that it goes to, so a file id or an unusual type is known to be valid.
    """
    takes_any_file = profile.media is None
    if takes_any_file or (native and allowed and _needs_no_check(file, profile)):
        return file
    data, kind = file.get("data"), media_type_of(file)
    if allowed and is_accepted(file, profile):
        if kind != stated_type(file):
            changes.add("file", item, "an image's media type was corrected from its content")
        return {**file, "media_type": kind}
    if data and (not kind or kind.startswith(_TEXTS)) and (content := _decoded(data)):
        changes.add("file", item, "a text file is given as quoted text")
        return text(wording.quotation(content, kind="file", name=wording.file_name(file)))
    changes.add("file", item, "a file that cannot be sent there is named in a note")
    return text(wording.missing_file(file))


def media_type_of(file: Part) -> str:
    """The media type. An image's is read from its content, since labels are often wrong."""
    sniffed = sniffed_type(b64decode(file.get("data", "")[:16]))
    return sniffed if sniffed in IMAGES else stated_type(file)


def sniffed_type(data: bytes) -> str:
    """The media type that a file's first bytes show, or an empty string."""
    return next((kind for magic, kind in _MAGIC_BYTES.items() if re.match(magic, data, re.S)), "")


def stated_type(file: Part) -> str:
    return file.get("media_type", "").split(";")[0].strip().lower()


def is_accepted(file: Part, profile: Profile) -> bool:
    """Whether the target takes a file of this type and size, if it is the only one."""
    kind = media_type_of(file)
    if data := file.get("data"):
        fits = FileBudget(profile.file_limits).try_add(data, kind in IMAGES)
        return kind in (profile.media or ()) and fits
    return kind in profile.links and file.get("uri", "").startswith(("https://", "http://"))


class FileBudget:
    """Counts a request's files against the target's limits."""

    def __init__(self, limits: FileLimits | None) -> None:
        self._limits = limits
        self._bytes = self._images = self._side = 0

    def try_add(self, data: str, image: bool) -> bool:
        """Counts a file, if it fits beside those so far. A link's data is empty."""
        if (limits := self._limits) is None:
            return True
        size, images = self._bytes + len(data), self._images + image
        side = max(self._side, _longest_side(data) if image else 0)
        longest_allowed = limits.side if images <= limits.few else limits.side_of_many
        fits = (
            size <= limits.all_bytes
            and not (image and len(data) > limits.image_bytes)
            and images <= limits.images
            and side <= longest_allowed
        )
        if fits:
            self._bytes, self._images, self._side = size, images, side
        return fits


def _longest_side(data: str) -> int:
    """In pixels, or -1 if it is unknown. Only a JPEG may state it far from its start."""
    import imagesize

    for start in (data[:4096], data[: 1 << 20]):
        try:
            if (side := max(imagesize.get(BytesIO(b64decode(start))))) > 0:
                return int(side)
        except ValueError:
            break
    return -1


def _needs_no_check(file: Part, profile: Profile) -> bool:
    """Whether the file came in a block that the target takes back unchecked, as with a file id."""
    whole = file.get("uri") or (file.get("data") and "media_type" in file)
    data = data_of(file)
    is_checked = data.get("type") in profile.checked_blocks and data.get("field") != "file_id"
    return "type" in data and bool(whole) and not is_checked


def _decoded(data: str) -> str | None:
    """Base64 data as text, or None if it is binary."""
    try:
        content = b64decode(data).decode("utf-8-sig")
    except ValueError:
        return None
    return None if "\0" in content else content
