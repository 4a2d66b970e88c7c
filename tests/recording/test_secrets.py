"""No recorded call writes a secret again after it was redacted."""

import random
from contextlib import nullcontext

import pytest

import turnrec
from support.applications import CHAT, RESPONSES, read, user
from support.mocked import Mocked
from support.secrets import SECRETS, assert_gone, wrapped
from support.seeded import seeds
from turnrec import _recording

pytestmark = pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")


class Application:
    def __init__(self, api, path, name, monkeypatch):
        self.api, self.path, self.name, self.monkeypatch = api, path, name, monkeypatch
        self.server, self.history = Mocked(), []
        self.restart()

    def restart(self):
        self.monkeypatch.setattr(_recording, "_stores", {})
        self.client = turnrec.recording(self.server.client(self.api), self.path)

    def say(self, words, *reply):
        self.history.append(user(words))
        self.server.reply = list(reply)
        while True:
            with turnrec.conversation(self.name) if self.name else nullcontext():
                answer = self.api.ask(self.client, self.history, "Be brief.")
            results = self.api.results(answer, f"Ran {reply[-1]}")
            self.history += [*self.api.kept(answer), *results]
            self.server.reply = [f"Finished {self.server.number}."]
            if not results:
                return


@pytest.mark.parametrize("place", ["app.turnrec.jsonl", "folder", "named"])
@pytest.mark.parametrize("seed", seeds(4))
def test_random_calls_after_a_redaction(api, run, tmp_path, monkeypatch, place, seed):
    chance = random.Random(f"{api.format} {place} {seed}")
    secret, keep_rest = chance.choice(SECRETS), chance.choice([[], ["--keep-rest"]])
    app = Application(api, tmp_path / place, "ann" if place == "named" else None, monkeypatch)

    def mention():
        return f"Step {app.server.number}: {wrapped(secret, chance)}"

    def go_on(knows):
        said, reply = f"Step {app.server.number}.", f"Reply {app.server.number}."
        match chance.choice(["plain", "user", "reply", "call"]) if knows else "plain":
            case "plain":
                app.say(said, reply)
            case "user":
                app.say(mention(), reply)
            case "reply":
                app.say(said, mention())
            case "call":
                app.say(said, ("sh", {"command": mention()}))

    for _ in range(chance.randint(0, 2)):
        go_on(knows=False)
    app.say(f"Deploy with {secret} now.", chance.choice(["Deployed.", f"I use {secret}."]))
    for _ in range(chance.randint(0, 2)):
        go_on(knows=True)
    for file in tmp_path.rglob("*.jsonl"):
        run("redact", file, "--match", secret, "--in-place", *keep_rest)
    assert_gone(secret, tmp_path)
    for _ in range(6):
        starts = [n for n, each in enumerate(app.history) if each == user(each.get("content"))]
        starts = [n for n in starts if isinstance(app.history[n]["content"], str)]
        knew = secret in str(app.history)
        match chance.choice(["nothing", "restart", "window", "summary", "edit"]):
            case "restart":
                app.restart()
            case "window":
                del app.history[: chance.choice(starts)]
            case "summary":
                app.history[: starts[-1]] = [user(mention() if knew else "In short.")]
            case "edit":
                del app.history[starts[-1] :]
        # Neither the user nor the model has the secret from anywhere but the history.
        go_on(knows=secret in str(app.history))
        assert_gone(secret, tmp_path)


def test_the_rest_of_what_is_said_is_recorded(run, path, monkeypatch):
    app = Application(CHAT, path, None, monkeypatch)
    app.say("The key is tok-4f9a2c77b1.", "Noted.")
    run("redact", path, "--match", "tok-.*1", "--keep-rest", "--in-place")
    with pytest.warns(turnrec.RecordWarning, match="held back"):
        app.say("Which key?", "It is tok-4f9a2c77b1, remember.")
    said = "".join(line.partition(": ")[2] for line in read(turnrec.read(path)))
    assert said == "Be brief.The key is [redacted].Noted.Which key?It is [redacted], remember."


@pytest.mark.parametrize("restarts", [False, True])
def test_a_model_that_has_the_secret_from_the_server(run, path, monkeypatch, restarts):
    app = Application(RESPONSES, path, None, monkeypatch)
    app.say("The key is tok-4f9a2c77b1.", "Noted.")
    run("redact", path, "--match", "tok-.*1", "--keep-rest", "--in-place")
    if restarts:
        app.restart()
    app.server.reply = ["It is tok-4f9a2c77b1, remember."]
    with pytest.warns(turnrec.RecordWarning, match="held back"):
        RESPONSES.ask(app.client, [user("Which key?")], previous_response_id="resp_1")
    assert_gone("tok-4f9a2c77b1", path.parent)
    # A new process has never seen the secret, and so cannot tell which word it is.
    assert ("remember" in path.read_text()) != restarts
