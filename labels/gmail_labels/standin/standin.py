"""The stand-in as its users see it: addresses, credentials, faults on demand and a record of the calls."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gmail_labels.standin.accounts import CLIENT, SCOPE, Accounts
from gmail_labels.standin.api import PRICES, Api, Quirks, price, route
from gmail_labels.standin.faults import Fault, fault_response
from gmail_labels.standin.mailbox import StandInMailbox
from gmail_labels.standin.server import Delivery, Request, Response, Server


@dataclass(frozen=True, slots=True)
class Call:
    at: float  # When it arrived, by time.monotonic().
    method: str
    units: int  # Its price, even if it was refused.
    message_id: str | None
    format: str | None
    status: int  # 0 if no whole reply was sent.


@dataclass
class _PlannedFault:
    fault: Fault
    method: str | None
    message_id: str | None
    times: int | None
    retry_after: float

    def applies(self, method: str, message_id: str | None) -> bool:
        on_method = self.method == method or (self.method is None and method != "token")
        return self.times != 0 and on_method and self.message_id in (None, message_id)


class StandIn:
    """Serves while its `with` block lasts. `address`, `latency` and `units_per_minute` may be changed meanwhile."""

    def __init__(
        self,
        address: str = "owner@team.example",
        latency: float = 0.0,
        units_per_minute: int | None = None,
        port: int = 0,
    ) -> None:
        self.address = address
        self.latency = latency
        self.units_per_minute = units_per_minute
        self.mailbox = StandInMailbox()
        self.accounts = Accounts(address)
        self.quirks = Quirks()
        self.calls: list[Call] = []  # To Gmail; those to the token endpoint are only counted.
        self.token_requests = 0
        self._port = port
        self._api = Api(lambda: self.address, self.mailbox, self.quirks)
        self._lock = threading.Lock()
        self._faults: list[_PlannedFault] = []
        self._charges: deque[tuple[float, int]] = deque()
        self._charged = 0

    def __enter__(self) -> Self:
        self._server = Server(self._port, self._respond)
        self.api_url = f"{self._server.url}/"
        self.token_url = f"{self._server.url}/token"
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def write_token(self, path: Path) -> Path:
        token = {"refresh_token": self.accounts.new_refresh_token(), "token_uri": self.token_url, "scopes": [SCOPE]}
        return _write(path, token | CLIENT)

    def write_client_secret(self, path: Path) -> Path:
        endpoints = {"auth_uri": f"{self._server.url}/consent", "token_uri": self.token_url}
        return _write(path, {"installed": {**CLIENT, **endpoints, "redirect_uris": ["http://localhost"]}})

    def write_service_account(self, path: Path) -> Path:
        return _write(path, self.accounts.new_service_account() | {"token_uri": self.token_url})

    def revoke(self) -> None:
        """Ends every token and key given out so far."""
        self.accounts.revoke()

    def fail(
        self,
        fault: Fault,
        *,
        method: str | None = None,
        message_id: str | None = None,
        times: int | None = 1,
        retry_after: float = 1.0,
    ) -> None:
        """Fails the next `times` calls that match, or all until `clear_faults` if `times` is None.

        Only the method "token" reaches the token endpoint. `retry_after` is for the RETRY_AFTER faults.
        """
        if method not in (None, "token", *PRICES):
            raise ValueError(f"The stand-in has no method {method}; choose token or one of {', '.join(PRICES)}.")
        with self._lock:
            self._faults.append(_PlannedFault(fault, method, message_id, times, retry_after))

    def clear_faults(self) -> None:
        """Calls that already hang go on hanging, until `drop_connections`."""
        with self._lock:
            self._faults.clear()

    def drop_connections(self) -> None:
        self._server.drop_connections()

    def peak_units(self, seconds: float = 60) -> int:
        """The most units that were asked for in any window of this length."""
        calls = sorted(self.calls, key=lambda call: call.at)
        peak = total = oldest = 0
        for call in calls:
            total += call.units
            while calls[oldest].at < call.at - seconds:
                total -= calls[oldest].units
                oldest += 1
            peak = max(peak, total)
        return peak

    def _respond(self, request: Request) -> Response:
        if request.path == "/consent":
            return self.accounts.consent(request)
        if request.path == "/token":
            with self._lock:
                self.token_requests += 1
                return self._planned_fault("token", None) or self.accounts.token(request)
        if routed := route(request):
            return self._call(*routed, request)
        return fault_response(Fault.HTML_404)

    def _call(self, method: str, item_id: str, request: Request) -> Response:
        arrived = time.monotonic()
        message_id, message_format = (
            (item_id, request.get("format", "full")) if method == "messages.get" else (None, None)
        )
        units = price(method, message_format)
        with self._lock:
            refusal = self._check_token(request) or self._charge(units) or self._planned_fault(method, message_id)
        response = refusal or self._api.answer(method, item_id, request)
        status = response.status if response.delivery is Delivery.WHOLE else 0
        self.calls.append(Call(arrived, method, units, message_id, message_format, status))
        response.delay = max(0.0, arrived + self.latency - time.monotonic())
        response.compressed = self.quirks.compressed
        return response

    def _check_token(self, request: Request) -> Response | None:
        scope = self.accounts.scope_of(request)
        if scope is None:
            return fault_response(Fault.INVALID_CREDENTIALS)
        return None if SCOPE in scope.split() else fault_response(Fault.INSUFFICIENT_SCOPE)

    def _charge(self, units: int) -> Response | None:
        now = time.monotonic()
        while self._charges and self._charges[0][0] <= now - 60:
            self._charged -= self._charges.popleft()[1]
        if self.units_per_minute is not None and self._charged + units > self.units_per_minute:
            return fault_response(Fault.QUOTA_PER_MINUTE)
        self._charges.append((now, units))
        self._charged += units
        return None

    def _planned_fault(self, method: str, message_id: str | None) -> Response | None:
        for planned in self._faults:
            if planned.applies(method, message_id):
                if planned.times is not None:
                    planned.times -= 1
                return fault_response(planned.fault, planned.retry_after)
        return None


def _write(path: Path, document: dict[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_text(json.dumps(document, indent=2))
    return path
