"""Who may reach the server, and by what name."""

import base64
import hmac
import re
import socket
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address

from workup.core.errors import OptionError

SHORTEST_TOKEN = 16
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
_MAKE_TOKEN = (
    "Set WORKUP_TOKEN to a secret, such as the output of: "
    'python -c "import secrets; print(secrets.token_urlsafe())"'
)


@dataclass(frozen=True)
class Access:
    """No setting that lets other machines in can be made without a token."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Further names by which the server is reached, such as a proxy's."""

    def __post_init__(self) -> None:
        for name in self.names:
            if _name(name) != name.lower():
                raise OptionError(
                    f"--name {name!r} is not a host name.",
                    "Give it without scheme or port, such as risk.example.org.",
                )
        if self.token is None:
            if self.names or not self.is_local:
                option = "--name" if self.is_local else f"--host {self.host}"
                raise OptionError(
                    f"{option} lets other machines in, so it needs a token.", _MAKE_TOKEN
                )
        elif not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise OptionError(
                f"A token needs at least {SHORTEST_TOKEN} ASCII characters, and no space.",
                _MAKE_TOKEN,
            )

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host.lower())

    def answers_to(self, host: str) -> bool:
        """Whether a Host header is ours. A name that someone else controls can be pointed here."""
        name = _name(host)
        if _is_loopback(name) or self._is_given(name):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return bool(name) and not self.is_local and (name in own or _address(name) is not None)

    def is_own_page(self, origin: str, host: str) -> bool:
        """Whether the page that made a browser send a request is ours."""
        authority = origin.partition("://")[2]
        return authority.lower() == host.lower() or self._is_given(_name(authority))

    def admits(self, authorization: str) -> bool:
        """A program sends the token as a bearer; a browser, as the password of any user."""
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        secret = given.strip().encode()
        if scheme.lower() == "basic":
            try:
                secret = base64.b64decode(secret).partition(b":")[2]
            except ValueError:
                return False
        elif scheme.lower() != "bearer":
            return False
        return hmac.compare_digest(secret, self.token.encode())

    def _is_given(self, name: str) -> bool:
        return name in map(str.lower, self.names)


def _name(authority: str) -> str:
    """Without the port; empty if it is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]) if found else ""


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
