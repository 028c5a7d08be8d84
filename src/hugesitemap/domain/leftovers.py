"""What lies in a web root and is not for visitors, as far as its name tells. Letter case never counts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache

INDEX_SCRIPT = "index.php"
SCRIPT_ENDINGS = (
    *("php", "php3", "php4", "php5", "php7", "php8", "phtml", "inc", "cgi", "fcgi", "wsgi"),
    *("asp", "aspx", "asax", "ascx", "ashx", "asmx", "jsp", "jspx", "cfm", "cfc"),
)
KEY_FILE_SIZES = range(8, 134)
"""Of an IndexNow key, with or without a byte-order mark and a line end."""


class Leftover(Enum):
    """What a name is taken for, in words."""

    HIDDEN = "a hidden or system file"
    CREDENTIALS = "a key, or a file that holds passwords"
    DUMP = "a database dump"
    DATABASE = "a database"
    LOG = "a log"
    COPY = "an editor's copy or a temporary file"
    BACKUP = "a backup"
    SCRIPT = "a server-side script"
    VERIFICATION = "a search engine's verification file"


# In these expressions a slash ends the name: all the names of a folder are searched as one text.
_ARCHIVES = "zip|tar|tgz|tbz2?|txz|gz|bz2|xz|zst|lz4|lzma|7z|rar"
_PACKED = rf"(?:[._-](?:\d+|{_ARCHIVES}|gpg|enc|age|txt|z|wal|shm|journal|bak|old|backup|copy))*"
"""What follows the telling part of a name once the file is rotated, compressed or set aside."""
_SETTINGS = "json|ya?ml|toml|ini|xml|txt|csv|xlsx?|php"
_NO_PAGE = r"[^/]*(?<!\.html)(?<!\.xhtml)(?<!\.htm)(?<!\.pdf)(?<!\.md)(?<!\.png)(?<!\.jpg)(?<!\.svg)(?<!\.webp)"

_FILE_ENDINGS = {
    Leftover.CREDENTIALS: "(?:pem|key|p8|p12|pfx|pkcs12|jks|keystore|ppk|kdbx?|ovpn|htpasswd|tfstate|tfvars"
    rf"|env(?:\.(?:local|dev|development|test|staging|prod|production))?){_PACKED}",
    Leftover.DUMP: f"(?:sql|mysql|pgsql|psql|dump|pgdump|dmp|bson|rdb|bacpac){_PACKED}",
    Leftover.DATABASE: f"(?:sqlite[23]?|db3?|s3db|mdb|accdb|ibd|myd|ldf|duckdb){_PACKED}",
    Leftover.LOG: f"log{_PACKED}",
    Leftover.COPY: r"(?:(?:bak|bkp?|backup|old|orig|original|save|copy|tmp|temp|sw[nop]|rej)\d*"
    rf"|rpm(?:save|new|orig)|dpkg-(?:old|dist|new)){_PACKED}|php[ ._-]{_NO_PAGE}"
    r"|(?:html?|css|js|json|xml|ya?ml|ini|conf)[_-](?:bak|backup|old|orig|save|copy)\d*",
    Leftover.BACKUP: rf"wpress|jpa|jps|daf|(?P<archive>{_ARCHIVES}){_PACKED}",
    Leftover.SCRIPT: "|".join(SCRIPT_ENDINGS),
}
_FILE_NAMES = {
    Leftover.HIDDEN: r"\.[^/]*|desktop\.ini",
    Leftover.CREDENTIALS: rf"(?:id_(?:rsa|dsa|ecdsa|ed25519)|ssh_host_|wp-config|client_secret){_NO_PAGE}"
    rf"|(?:authorized_keys|htpasswd|passwd|credentials(?:\.(?:{_SETTINGS}))?|secrets\.(?:{_SETTINGS})"
    rf"|passwords?\.(?:txt|csv|xlsx?)|service[_-]?account[\w-]*\.json|sftp-config\.json|web\.config|php\.ini"
    rf"|config(?:uration|\.inc)?\.php|localsettings\.php|local_settings\.py|database\.yml"
    rf"|appsettings(?:\.\w+)?\.json){_PACKED}",
    Leftover.LOG: rf"(?:error_log|access_log|debug_log|php_error(?:log|s?_log)|nohup\.out){_PACKED}",
    Leftover.COPY: r"#[^/]*#|~\$[^/]*",
    Leftover.VERIFICATION: r"(?:google|yandex_|naver|pinterest-)[0-9a-f]{5,}\.html|baidu_verify_[\w-]+\.html"
    r"|bingsiteauth\.xml|seznam-wmt-\w+\.txt",
}
_FOLDER_ENDINGS = {Leftover.COPY: r"(?:bak|bkp|backup|old|orig|save|swp|tmp)[\d._-]*"}
_FOLDER_NAMES = {
    Leftover.HIDDEN: r"\.[^/]*|lost\+found|__macosx|__pycache__",
    Leftover.BACKUP: r"updraft|ai1wm-backups|backups-dup-(?:lite|pro)|wp-snapshots|wpvividbackups|backwpup-\w+-\w+"
    r"|backupbuddy_backups|backupwordpress-\w+-backups",
    Leftover.SCRIPT: "cgi-bin",
}

_BACKUP_FOLDER = re.compile(r"_*(?:(?:db|site|sql)[_-]?)?(?:backups?|bak)(?:[_-]?db|[\d._-]*)", re.IGNORECASE)
_BACKUP_WORD = r"back[_-]?up|(?<![a-z])(?:bak|bkp|(?:db|sql|mysql|pg)[_-]?dump)(?![a-z])"
_WHOLE_SITE = (
    r"(?:(?:old|full)[_-]?)?(?:www|wwwroot|web|website|site|public_html|htdocs|httpdocs|wp-content|cpmove-\w+"
    r"|db|database|dump|mysql|sql|\w+_[0-9a-f]{12,}_(?:\d+_)?archive)(?:[._-]?(?:old|full|\d{4}[\dt._-]*))?"
    rf"(?:\.(?:{_ARCHIVES}))+"
)
_PROGRAM = r"[a-z][_-](?:v\d|\d\.\d)|setup|installer|tool|guide|manual"
_DATED = r"20\d\d|^backup[_-]\d"


class _Finder:
    def __init__(self, endings: dict[Leftover, str], names: dict[Leftover, str]) -> None:
        # The commonest endings are turned away first, which halves the cost.
        self._endings = re.compile(rf"\.(?!html/|jpg/|pdf/|png/)(?:{_choices(endings)})(?=/)")
        self._names = re.compile(rf"/(?:{_choices(names)})(?=/)")

    def find(self, names: list[str]) -> Iterator[tuple[str, re.Match[str]]]:
        """A name's later match is the more telling."""
        text = f"/{'/'.join(names)}/".lower()
        for expression in (self._endings, self._names):
            at, counted = -1, 0
            for match in expression.finditer(text):
                at += text.count("/", counted, match.end())
                counted = match.end()
                yield names[at], match


def _choices(expressions: dict[Leftover, str]) -> str:
    return "|".join(f"(?:{expression})(?P<{kind.name}>)" for kind, expression in expressions.items())


@cache
def _finder(folders: bool) -> _Finder:
    return _Finder(_FOLDER_ENDINGS, _FOLDER_NAMES) if folders else _Finder(_FILE_ENDINGS, _FILE_NAMES)


def leftovers_among(names: list[str], *, folders: bool, in_backups: bool = False) -> dict[str, Leftover]:
    """`in_backups` says that the names lie in or below a folder that `is_named_for_backups`."""
    found = {name: Leftover.COPY for name in names if name[-1:] == "~"} if "~" in "".join(names) else {}
    for name, match in _finder(folders).find(names):
        is_archive = match.groupdict().get("archive")
        if not is_archive or _is_backup(name.lower(), in_backups):
            found[name] = Leftover[match.lastgroup or ""]
    return found


def is_named_for_backups(folder: str) -> bool:
    """Its pages may be about backups, but its archives are the real thing."""
    return _BACKUP_FOLDER.fullmatch(folder) is not None


def _is_backup(archive: str, in_backups: bool) -> bool:
    if in_backups or re.search(_BACKUP_WORD, archive):
        return bool(re.search(_DATED, archive)) or not re.search(_PROGRAM, archive)
    return re.fullmatch(_WHOLE_SITE, archive) is not None


def key_named_by(name: str) -> str | None:
    """The IndexNow key that a file of this name would hold."""
    from .notify import INDEXNOW_KEY

    return name[:-4] if name.endswith(".txt") and INDEXNOW_KEY.fullmatch(name[:-4]) else None
