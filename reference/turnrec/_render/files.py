"""Files: sent as they are where the target takes them, and otherwise as text."""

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


def fitted(
    file: Part, profile: Profile, item: Entry, changes: Changes, *, allowed: bool, own: bool
) -> Part:
    """The file, or text in its place.

    `allowed`: its seat can hold a file. `own`: it came from the API and maker that it goes to,
    so a file id or an unusual type is known to be good.
    """
    if profile.media is None or (own and allowed and _kept_by_provider(file, profile)):
        return file
    data, kind = file.get("data"), kind_of(file)
    if allowed and is_taken(file, profile):
        if kind != _stated(file):
            changes.add("file", item, "an image's media type was corrected from its content")
        return {**file, "media_type": kind}
    if data and (not kind or kind.startswith(_TEXTS)) and (words := _decoded(data)):
        changes.add("file", item, "a text file is given as quoted text")
        return text(wording.quotation(words, kind="file", name=wording.file_name(file)))
    changes.add("file", item, "a file that cannot be sent there is named in a note")
    return text(wording.missing_file(file))


def kind_of(file: Part) -> str:
    """The media type. An image's is read from its content, since labels are often wrong."""
    return _image_type(file.get("data", "")) or _stated(file)


def _stated(file: Part) -> str:
    return file.get("media_type", "").split(";")[0].strip().lower()


def is_taken(file: Part, profile: Profile) -> bool:
    """Whether the target takes a file of this type and size, if it is the only one."""
    kind = kind_of(file)
    if data := file.get("data"):
        fits = Allowance(profile.file_limits).takes(data, kind in IMAGES)
        return kind in (profile.media or ()) and fits
    return kind in profile.links and file.get("uri", "").startswith(("https://", "http://"))


def stays_in_result(file: Part, profile: Profile) -> bool:
    """Whether a result that came in the target's own format keeps this file as it is."""
    whole = bool(file.get("data") or file.get("uri")) and "media_type" in file
    return whole and _stated(file).startswith(profile.own_result_media)


class Allowance:
    """What is left of one request's limits on files."""

    def __init__(self, limits: FileLimits | None) -> None:
        self._limits = limits
        self._bytes = self._images = self._side = 0

    def takes(self, data: str, image: bool) -> bool:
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
