"""From a MySQL URL and its option file to the driver's arguments. An option means what it says, or is refused."""

from __future__ import annotations

import configparser
import os
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

from pymysql import VERSION
from pymysql.charset import charset_by_name

from ....domain.errors import ConfigurationError
from .dsn import Dsn

_TEXTS = ("user", "password", "unix_socket", "read_default_file", "charset", "ssl_ca", "ssl_cert", "ssl_key")
_FLAGS = ("ssl_verify_cert", "ssl_verify_identity", "ssl_disabled")
_YES = ("1", "true", "yes", "on", "required")
_NO = ("0", "false", "no", "off", "none")
_IN_FILE = {
    **{name: name for name in ("user", "password", "host", "port", "database", "ssl_ca", "ssl_cert", "ssl_key")},
    **{name: name for name in ("ssl_mode", "ssl_capath", "ssl_cipher", "bind_address")},
    "socket": "unix_socket",
    "default_character_set": "charset",
    "ssl_verify_server_cert": "ssl_verify_identity",
}
_SSL_MODES: dict[str, dict[str, bool]] = {
    "disabled": {"ssl_disabled": True},
    "preferred": {},
    "required": {"required": True},
    "verify_ca": {"ssl_verify_cert": True},
    "verify_identity": {"ssl_verify_identity": True},
}


def connect_options(dsn: Dsn) -> dict[str, Any]:
    if unknown := dsn.options.keys() - {*_TEXTS, *_FLAGS, "ssl_mode"}:
        known = ", ".join((*_TEXTS, *_FLAGS, "ssl_mode"))
        raise ConfigurationError(f"dsn has the option {min(unknown)!r}. A MySQL URL takes {known}.")
    if empty := [name for name, value in dsn.options.items() if name.startswith("ssl") and not value]:
        raise ConfigurationError(f"{empty[0]} is empty in dsn. Give its value, or leave it out.")
    place = urlsplit(f"//{dsn.hosts}")
    in_url = {"host": place.hostname, "port": place.port, "database": dsn.database, **dsn.options}
    given = _option_file(dsn.options.get("read_default_file")) | {
        key: str(each) for key, each in in_url.items() if each
    }
    if not given.get("port", "0").isdecimal():
        raise ConfigurationError("the port in read_default_file is no number. Correct it.")
    return {
        **{key: given.get(key) for key in ("host", "user", "database", "unix_socket", "bind_address")},
        "port": int(given.get("port", 3306)),
        "password": given.get("password", "").encode(),
        "charset": _charset(given.get("charset", "utf8mb4")),
        **_tls(given),
    }


def _option_file(path: str | None) -> dict[str, str]:
    """Read here, since the driver passes over a missing file and a demand for TLS, and its errors quote lines."""
    if path is None:
        return {}
    parser = configparser.RawConfigParser(allow_no_value=True, strict=False, comment_prefixes="#;!")
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
            parser.read_file(map(str.strip, file))
    except OSError as error:
        raise ConfigurationError(f"read_default_file names {path}: {error.strerror}. Correct dsn.") from None
    except (configparser.Error, UnicodeError):
        raise ConfigurationError(f"{path} is no MySQL option file. Start it with the line [client].") from None
    found: dict[str, Any] = dict(parser.items("client")) if parser.has_section("client") else {}
    named = {_IN_FILE.get(key.replace("-", "_")): "1" if value is None else value for key, value in found.items()}
    return {key: _value(value) for key, value in named.items() if key and value}


def _value(written: str) -> str:
    """Without its quotes, or a comment after it."""
    quoted = re.fullmatch(r"""(["'])(.*)\1\s*(?:#.*)?""", written)
    return quoted[2] if quoted else re.sub(r"\s+#.*", "", written)


def _charset(name: str) -> str:
    # MySQL's own "utf8" turns an emoji into "?".
    plain = name.lower().replace("-", "").replace("_", "")
    charset = "utf8mb4" if plain == "utf8" else plain
    try:
        "".encode(charset_by_name(charset).encoding)
    except (AttributeError, KeyError, LookupError):
        raise ConfigurationError(
            f"charset is {name!r}. Give one of MySQL's, such as utf8mb4, or leave it out."
        ) from None
    return charset


def _tls(given: dict[str, str]) -> dict[str, Any]:
    mode = given.get("ssl_mode", "preferred").lower()
    if mode not in _SSL_MODES:
        raise ConfigurationError(f"ssl_mode is {mode!r}. Give one of {', '.join(_SSL_MODES)}.")
    flags = _SSL_MODES[mode] | {name: _truth(name, given[name]) for name in _FLAGS if name in given}
    has_authority = "ssl_ca" in given or "ssl_capath" in given
    verifies = has_authority or flags.get("ssl_verify_cert") or flags.get("ssl_verify_identity")
    is_required = (
        verifies or flags.get("required") or any(key in given for key in ("ssl_cert", "ssl_key", "ssl_cipher"))
    )
    if (is_required and flags.get("ssl_disabled")) or (verifies and flags.get("ssl_verify_cert") is False):
        raise ConfigurationError(
            "the TLS options of dsn contradict each other: one asks for TLS or a check, and ssl_disabled or "
            "ssl_verify_cert turns that off. Remove one."
        )
    if not is_required:
        return {"ssl_disabled": flags.get("ssl_disabled", False)}
    if VERSION < (1, 2):
        raise ConfigurationError(
            "this PyMySQL falls back to plain text if a server offers no TLS. Install 1.2 or later."
        )
    if "ssl_key" in given and "ssl_cert" not in given:
        raise ConfigurationError("ssl_key needs ssl_cert. Add the certificate that belongs to the key.")
    try:
        context = ssl.create_default_context(cafile=given.get("ssl_ca"), capath=given.get("ssl_capath"))
        if "ssl_cert" in given:
            context.load_cert_chain(given["ssl_cert"], given.get("ssl_key"), password="")
        if "ssl_cipher" in given:
            context.set_ciphers(given["ssl_cipher"])
    except OSError as error:
        raise ConfigurationError(f"cannot load ssl_ca, ssl_cert or ssl_key: {error}. Give PEM files.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    # Anyone can get a certificate from a public authority, so there only the name proves something.
    context.check_hostname = flags.get("ssl_verify_identity", bool(verifies) and not has_authority)
    context.verify_mode = ssl.CERT_REQUIRED if verifies else ssl.CERT_NONE
    return {"ssl": context}


def _truth(name: str, value: str) -> bool:
    if value.lower() not in _YES + _NO:
        raise ConfigurationError(f"{name} is {value[:20]!r} in dsn. Give true or false.")
    return value.lower() in _YES
