import json

import pytest

from turnrec._history.vendor import raw_json

CHARACTERS = "".join(map(chr, [*range(0x100), 0x2028, 0xFFFF, 0x1F600]))


@pytest.mark.parametrize(
    "value",
    [{CHARACTERS: [CHARACTERS, None, True, -7], "a": {}}, [1e16, 1e-7], [2**70], ["\ud800"], "é"],
)
def test_raw_json_has_one_spelling_whatever_the_value_holds(value):
    assert raw_json(value) == json.dumps(value, ensure_ascii=False, separators=(",", ":"))
