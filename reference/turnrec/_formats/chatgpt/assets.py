"""The uploads and images that an export holds beside its conversations."""

import re
from functools import cached_property

from turnrec._core.errors import Error
from turnrec._core.types import Part
from turnrec._import import Builder, Original, file, members, string
from turnrec._import.facts import media_type_of

_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_IMAGES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF....WEBP": "image/webp",
    b"RIFF....WAVE": "audio/wav",
}


class Assets:
    def __init__(self, original: Original) -> None:
        self._original = original

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Each file's path by its id, with which its name starts."""
        top = self._original.listing()
        folders = [name for name in top if name == "dalle-generations" or name.startswith("user-")]
        paths = [*top, *(f"{f}/{name}" for f in folders for name in self._original.listing(f))]
        return {id[0]: path for path in paths if (id := _ID.match(path.rpartition("/")[2]))}

    @cached_property
    def _names(self) -> dict[str, object]:
        listed = self._original.sibling("conversation_asset_file_names.json")
        rows = listed.documents(quietly=True) if listed else ()
        return {name: given for row in rows for name, given in members(row.value).items()}

    def file(self, pointer: str, about: dict[str, object], builder: Builder) -> Part:
        """The file with its bytes if the export has them, and otherwise its address or name."""
        name, media_type = string(about.get("name")), string(about.get("mime_type"))
        path = self._paths.get(pointer.rpartition("/")[2])
        if found := self._original.sibling(path):
            name = name or string(self._names.get(found.basename)) or found.basename
            try:
                data = found.data()
            except (Error, OSError):
                data = None
            if data is not None:
                sniffed = (kind for sign, kind in _IMAGES.items() if re.match(sign, data, re.S))
                media_type = media_type or next(sniffed, None) or media_type_of(name)
                return file(data=data, name=name, media_type=media_type)
            builder.lose("data of an attachment that is unreadable or over 32 MiB")
        uri = pointer if "://" in pointer else None
        return file(uri=uri, name=name or (None if uri else pointer), media_type=media_type)
