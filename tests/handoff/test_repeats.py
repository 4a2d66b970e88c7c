"""A handoff keeps text of an unknown author as it keeps the user's, but not each repeat of it."""

import json

import pytest

import turnrec
from support import agent_samples as rows
from turnrec._formats.table import FORMATS
from turnrec._handoff.reminder import reminder_text

WISHES = [f"Water the {plant} at dusk." for plant in ("figs", "leeks", "beans", "kale", "peas")]


def pulse(number):
    check = "Never skip the kiln log, and report any change of heat. " * 7
    return f'<pulse at="10:{number:02}" run="a{number}f">\n{check}\n</pulse>'


def record_of(requests):
    log = []
    for n, request in enumerate(requests):
        log.append(rows.user(2 * n + 1, 2 * n or None, request))
        log.append(rows.reply(2 * n + 2, 2 * n + 1, "Done."))
    return turnrec.from_format(log, "claude-code")


ALONE = [*(f"<relay>{wish}</relay>" for wish in WISHES), *map(pulse, range(25))]
ABOVE = [f"{pulse(n)}\n{words}" for n, words in enumerate([*WISHES, *["Go on."] * 15])]


@pytest.mark.parametrize("requests", [ALONE, ABOVE])
def test_repeats_leave_space_for_the_other_messages(requests):
    handed = turnrec.hand_off(record_of(requests), to="anthropic/claude-sonnet-4-6", window=3500)
    request = json.dumps(turnrec.to_format(handed, "anthropic", next="Next."))
    assert [wish for wish in WISHES if wish not in request] == []
    assert f"10:{len(requests) - 1 - 5 * (requests is ALONE)}" in request


@pytest.mark.parametrize("requests", [ALONE, ABOVE])
def test_a_reminder_has_the_first_and_the_last_two(requests):
    hooks = FORMATS["claude-code"].hooks()
    text = reminder_text(record_of(requests), "claude-code", hooks, None)
    assert text.count("<pulse") == 3
    assert [wish for wish in WISHES if wish not in text] == []
