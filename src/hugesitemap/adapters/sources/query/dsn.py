"""A database's URL, taken apart here so that no driver's parser sees a password, or quotes a piece of one."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ....domain.errors import ConfigurationError

_ENGINES = {
    "sqlite": "sqlite",
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_SECRET_OPTION = r"\w*(?:pass|pwd|secret|token)\w*"
_USUAL_OPTION = (
    r"ssl[\w-]*|gss\w*|keepalives\w*|host|hostaddr|port|dbname|user|service|options|connect_timeout|channel_binding|"
    r"(?:fallback_)?application_name|client_encoding|target_session_attrs|load_balance_hosts|require_auth|requirepeer|"
    r"tcp_user_timeout|krbsrvname|oauth_\w+|unix_socket|read_default_file|charset"
)
_OPTION = f"(?i:{_SECRET_OPTION}|{_USUAL_OPTION})="
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{0,5})?"
_PLACE = rf"({_HOST}(?:,{_HOST})*)(?:/([^=?]*))?"


@dataclass(frozen=True)
class Dsn:
    engine: str
    hosts: str = ""
    """As written, with their ports."""
    database: str = ""
    """For SQLite, the file."""
    options: dict[str, str] = field(default_factory=dict[str, str], repr=False)
    """With `user` and `password`."""

    @property
    def shown(self) -> str:
        return "/".join(filter(None, (unquote(self.hosts), self.database))) or self.engine


def read_dsn(text: str, setting: str) -> Dsn:
    """Users paste passwords unescaped, so one may hold any sign. No message quotes the text."""
    scheme, _, address = text.strip().partition("://")
    engine = _ENGINES.get(scheme.lower().partition("+")[0])  # SQLAlchemy's URLs name a driver there.
    if engine == "sqlite" and address:
        return Dsn(engine, database=re.sub(rf"\?{_OPTION}.*", "", address.removeprefix("/")))
    # The options start at a "?" that a known name follows, or else at one after the password.
    known = re.search(rf"\?(?:[^?@]*&)?{_OPTION}", address)
    start = known.start() if known else address.find("?", address.rfind("@") + 1)
    address, query = (address[:start], address[start + 1 :]) if start >= 0 else (address, "")
    account, _, place = address.rpartition("@")
    found = re.fullmatch(_PLACE, place)
    if not (engine and found):
        raise ConfigurationError(
            f"{setting} is no database URL. Give postgresql://USER@HOST/NAME, mysql://USER@HOST/NAME or "
            "sqlite:///FILE. A password follows the user's name, after a colon."
        )
    user, _, password = account.partition(":")
    options = {name: unquote(value) for name, value in (("user", user), ("password", password)) if value}
    return Dsn(engine, found[1], unquote(found[2] or ""), options | _options(query, setting))


def _options(query: str, setting: str) -> dict[str, str]:
    options: dict[str, str] = {}
    while query := query.lstrip("&"):
        # A secret runs on to the next name that we know, whatever "&" it holds.
        found = re.match(rf"(?si)({_SECRET_OPTION})=(.*?)(?=&{_OPTION}|\Z)", query)
        found = found or re.match(r"([\w-]+)=([^&]*)", query)
        if not found:
            raise ConfigurationError(
                f"{setting} has an option with no value. Write each as NAME=VALUE, with & between."
            )
        options[found[1].lower().replace("-", "_")], query = unquote(found[2]), query[found.end() :]
    return options
