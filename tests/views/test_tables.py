import pytest

from turnrec._views.tables import table


@pytest.mark.parametrize(("cell", "width"), [("ab", 2), ("日本", 4), ("e\u0301", 1), ("ที่นี่", 2)])
def test_a_column_is_padded_by_its_width_on_screen(cell, width):
    assert list(table(["HEADER", "B"], [[cell, "x"]]))[1] == cell + " " * (8 - width) + "x"


def test_the_last_column_is_cut_between_characters():
    assert list(table(["A", "B"], [["a", "日" * 30]], 23))[1] == "a  " + "日" * 8 + "..."


def test_figures_are_aligned_to_the_right():
    lines = table(["arm", "pairs", "verdict"], [["a", "7", "none"]], numeric=True)
    assert list(lines) == ["arm  pairs  verdict", "a        7  none"]


def test_a_cell_cannot_drive_the_terminal():
    assert "\x1b" not in "".join(table(["A", "B"], [["\x1b[2J", "\x1b[31m" * 20]], 30))
