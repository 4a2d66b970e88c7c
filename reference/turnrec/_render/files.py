"""Sends a file as it is where the target takes it, and otherwise as text or as a note."""

from base64 import b64decode
from io import BytesIO

from turnrec._core.types import Entry, Part
from turnrec._history.parts import text
from turnrec._history.vendor import data_of
from turnrec._render import wording
from turnrec._render.conversation import Changes
from turnrec._traits.profile import IMAGES, FileLimits, Profile

_MAGIC = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_TEXTS = ("text/", "application/json", "application/xml", "application/yaml")


def sendable(
    file: Part, profile: Profile, item: Entry, changes: Changes, *, allowed: bool, own: bool
) -> Part:
    """The file, or a text part in its place.

    `allowed` says that the message's role can hold a file. `own` says that the file came from the
    API and maker that it goes to, so a file id or an unusual type is known to be valid.
    """
    if profile.media is None or (own and allowed and _is_native_block(file, profile)):
        return file
    data, kind = file.get("data"), media_type_of(file)
    if allowed and is_accepted(file, profile):
        if kind != _stated_type(file):
            changes.add("file", item, "an image's media type was corrected from its content")
        return {**file, "media_type": kind}
    if data and (not kind or kind.startswith(_TEXTS)) and (content := _decoded(data)):
        changes.add("file", item, "a text file is given as quoted text")
        return text(wording.quotation(content, kind="file", name=wording.file_name(file)))
    changes.add("file", item, "a file that cannot be sent there is named in a note")
    return text(wording.missing_file(file))


def media_type_of(file: Part) -> str:
    """The media type. An image's is read from its content, since labels are often wrong."""
    return _image_type(file.get("data", "")) or _stated_type(file)


def _stated_type(file: Part) -> str:
    return file.get("media_type", "").split(";")[0].strip().lower()


def is_accepted(file: Part, profile: Profile) -> bool:
    """Whether the target takes a file of this type and size, if it is the only one."""
    kind = media_type_of(file)
    if data := file.get("data"):
        fits = FileBudget(profile.file_limits).try_add(data, kind in IMAGES)
        return kind in (profile.media or ()) and fits
    return kind in profile.links and file.get("uri", "").startswith(("https://", "http://"))


def stays_in_result(file: Part, profile: Profile) -> bool:
    """Whether a result that came in the target's own format keeps this file as it is."""
    whole = bool(file.get("data") or file.get("uri")) and "media_type" in file
    return whole and _stated_type(file).startswith(profile.own_result_media)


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
        fits = (
            size <= limits.all_bytes
            and not (image and len(data) > limits.image_bytes)
            and images <= limits.images
            and side <= (limits.side if images <= limits.few else limits.side_of_many)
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


def _is_native_block(file: Part, profile: Profile) -> bool:
    """Whether the file came in a block that the target takes back unchecked, as with a file id."""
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
    """Base64 data as text, or None if it is binary."""
    try:
        content = b64decode(data).decode("utf-8-sig")
    except ValueError:
        return None
    return None if "\0" in content else content
