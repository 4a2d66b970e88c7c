"""A proxy for an SDK's HTTP client, which passes each request and response to an `Exchange`.

It imports neither an SDK nor their HTTP library.
"""

import inspect
import sys
import weakref
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, closing
from functools import cache, partial
from typing import Any, TypeVar

from turnrec._core.errors import Error, UsageError
from turnrec._recording.exchange import Exchange, exchange_for
from turnrec._recording.store import Store
from turnrec._recording.window import Window

Client = TypeVar("Client")

_REFUSED = (400, 413)  # The statuses with which a request is refused as too long.


def check_client(client: object) -> None:
    if not hasattr(client, "copy") or not hasattr(getattr(client, "_client", None), "send"):
        given = type(client).__name__
        raise UsageError(f"recording takes a client of OpenAI's or Anthropic's SDK, not a {given}")


def store_of(client: object) -> Store:
    """Where a client that `recording` returned records its calls."""
    http: Any = getattr(client, "_client", None)
    if type(http) not in (_SyncProxy, _AsyncProxy):
        raise UsageError("this takes the client that `turnrec.recording` returned")
    store: Store = http._stores[-1]
    return store


def recording_copy(
    client: Client, stores: Sequence[Store], window: Window | None, /, **options: Any
) -> Client:
    """The client's `copy(**options)`, made to record to the stores. Its copies record too."""
    kind: Any = type(client)
    copy = kind.copy(client, **options)
    http = copy._client  # Neither SDK has a public name for it.
    if type(http) in (_SyncProxy, _AsyncProxy):
        http, stores, window = http._http, [*http._stores, *stores], window or http._window
    proxy_class = _AsyncProxy if inspect.iscoroutinefunction(http.send) else _SyncProxy
    copy._client = proxy_class(http, list(dict.fromkeys(stores)), window, kind)
    # Otherwise a copy that is given another `http_client` would silently stop recording.
    copy.copy = copy.with_options = partial(recording_copy, copy, stores, window)
    return copy  # type: ignore[no-any-return]


@cache
def _error_class(client_class: type) -> type[Error]:
    """An Error that is also the SDK's own. The SDK would take any other for a lost connection."""
    packages = (sys.modules[each.__module__.partition(".")[0]] for each in client_class.__mro__)
    names = ("OpenAIError", "AnthropicError")
    base = next(getattr(each, name) for each in packages for name in names if hasattr(each, name))
    return type("Error", (Error, base), {"__module__": "turnrec"})


class _Proxy:
    """Wraps the HTTP client, so that its transport, proxies and hooks stay as they are."""

    def __init__(
        self, http: Any, stores: Sequence[Store], window: Window | None, client_class: type
    ) -> None:
        self._http, self._stores, self._window = http, stores, window
        self._client_class = client_class

    def _fitted(self, exchange: Exchange, refusal: Any = None) -> Any:
        """The request to send. After the response `refusal`, a shorter one, or None."""
        assert self._window is not None
        try:
            if refusal is None:
                return exchange.fitted(self._window)
            return exchange.refitted(self._window, refusal.text)
        except (Error, OSError) as error:
            message = f"the request cannot be fitted into its window: {error}"
            raise _error_class(self._client_class)(message) from error

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # The SDKs check the client's type.
        return type(self._http)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_http"), name)


class _SyncProxy(_Proxy):
    def send(self, request: Any, **options: Any) -> Any:
        exchange = exchange_for(request, self._stores)
        if exchange and self._window:
            response = self._http.send(self._fitted(exchange), **options)
            if response.status_code in _REFUSED:
                response.read()
                if shorter := self._fitted(exchange, response):
                    response = self._http.send(shorter, **options)
        else:
            response = self._http.send(request, **options)
        if exchange and response.is_success:
            if response.is_closed:
                exchange.feed_whole(response)
            else:
                _SyncBodyWatcher(response, exchange)
        return response


class _AsyncProxy(_Proxy):
    async def send(self, request: Any, **options: Any) -> Any:
        exchange = exchange_for(request, self._stores)
        if exchange and self._window:
            request = await _in_thread(partial(self._fitted, exchange))
            response = await self._http.send(request, **options)
            if response.status_code in _REFUSED:
                await response.aread()
                if shorter := await _in_thread(partial(self._fitted, exchange, response)):
                    response = await self._http.send(shorter, **options)
        else:
            response = await self._http.send(request, **options)
        if exchange and response.is_success:
            if response.is_closed:
                await _in_thread(partial(exchange.feed_whole, response))
            else:
                _AsyncBodyWatcher(response, exchange)
        return response


async def _in_thread(work: Any) -> Any:
    """Calls `work` in a thread, so that the event loop stays free. It cannot be cancelled."""
    import anyio  # Both SDKs depend on it.

    with anyio.CancelScope(shield=True):
        return await anyio.to_thread.run_sync(work)


class _BodyWatcher:
    """Overrides two methods of a response, which `names` has, until its exchange ends.

    Every way of reading a body calls the first, which gives it decompressed. The second closes it.
    """

    names: tuple[str, str]

    def __init__(self, response: Any, exchange: Exchange) -> None:
        self._response, self._exchange = response, exchange
        self._chunks, self._close = (getattr(response, name) for name in self.names)
        # A response closes itself before it gives its last bytes, or raises.
        self._reading = False
        exchange.begin(response)
        self._dropped = weakref.finalize(response, exchange.end, "caller")
        for name in self.names:
            setattr(response, name, getattr(self, name))

    def _restore_methods(self) -> None:
        self._dropped.detach()
        for name in self.names:
            vars(self._response).pop(name, None)


class _SyncBodyWatcher(_BodyWatcher):
    names = "iter_bytes", "close"

    def iter_bytes(self, *args: Any, **options: Any) -> Iterator[bytes]:
        exchange = self._exchange
        try:
            with closing(self._chunks(*args, **options)) as chunks:
                self._reading = True
                for chunk in chunks:
                    self._reading = False
                    if exchange.feed(chunk):  # A caller need not ask for more after this one.
                        exchange.end("server")
                    yield chunk
                    self._reading = True
            exchange.end("server")
        except Exception:
            exchange.fail()
            raise
        finally:
            exchange.end("caller")
            self._restore_methods()

    def close(self) -> None:
        try:
            self._close()
        finally:
            if not self._reading:
                self._exchange.end("caller")
                self._restore_methods()


class _AsyncBodyWatcher(_BodyWatcher):
    names = "aiter_bytes", "aclose"

    async def aiter_bytes(self, *args: Any, **options: Any) -> AsyncIterator[bytes]:
        exchange = self._exchange
        try:
            async with aclosing(self._chunks(*args, **options)) as chunks:
                self._reading = True
                async for chunk in chunks:
                    self._reading = False
                    if exchange.feed(chunk):
                        await _in_thread(partial(exchange.end, "server"))
                    yield chunk
                    self._reading = True
            if exchange.is_open:
                await _in_thread(partial(exchange.end, "server"))
        except Exception:
            exchange.fail()
            raise
        finally:
            exchange.end("caller")  # A task that is being cancelled cannot wait for a thread.
            self._restore_methods()

    async def aclose(self) -> None:
        try:
            await self._close()
        finally:
            if not self._reading:
                self._exchange.end("caller")
                self._restore_methods()
