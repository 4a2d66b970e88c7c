"""SDK clients whose transport is a function, for tests that make thousands of calls."""

import itertools
import json

import anthropic
import httpx2 as httpx
import openai

from support import scripted


class Mocked:
    """`reply` is the next reply's steps, as for `scripted`. `sent` is the last request's body."""

    def __init__(self):
        self.reply, self.sent, self.number = ["Done."], None, 0
        self._numbers = itertools.count(1)

    def client(self, api):
        kind = {"openai": openai.OpenAI, "anthropic": anthropic.Anthropic}[api.sdk]
        http = httpx.Client(transport=httpx.MockTransport(self._answer))
        return kind(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)

    def _answer(self, request):
        self.sent, self.number = json.loads(request.content), next(self._numbers)
        whole = scripted.APIS[request.url.path.rpartition("/")[2]][0]
        return httpx.Response(200, json=whole(self.sent["model"], self.reply, self.number))
