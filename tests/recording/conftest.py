import anthropic
import openai
import pytest

import turnrec
from support import scripted
from support.applications import APIS


@pytest.fixture(scope="package")
def _server():
    with scripted.serving() as script:
        yield script


@pytest.fixture
def server(_server):
    _server.requests.clear()
    _server.replies.clear()
    _server.refused.clear()
    _server.window = None
    return _server


@pytest.fixture(scope="package")
def clients(_server):
    """By the SDK's name, and whether it is async."""
    gpt = {"base_url": f"{_server.url}/v1", "api_key": "SECRET-key"}
    claude = {**gpt, "base_url": _server.url}
    return {
        ("openai", False): openai.OpenAI(**gpt),
        ("openai", True): openai.AsyncOpenAI(**gpt),
        ("anthropic", False): anthropic.Anthropic(**claude),
        ("anthropic", True): anthropic.AsyncAnthropic(**claude),
    }


@pytest.fixture(params=APIS, ids=lambda api: api.format)
def api(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.turnrec.jsonl"


@pytest.fixture
def client(api, clients, server, path):
    return turnrec.recording(clients[api.sdk, False], path)


@pytest.fixture
def async_client(api, clients, server, path):
    return turnrec.recording(clients[api.sdk, True], path)
