"""What lies in a web root and is not for visitors, as far as its name tells. Letter case never counts."""

from __future__ import annotations

import re
from collections.abc import Callable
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
# One for a whole name starts with a literal character.
_ARCHIVES = "zip|tar|tgz|tbz2?|txz|gz|bz2|xz|zst|lz4|lzma|7z|rar"
_PACKED = rf"(?:[._-](?:\d+|{_ARCHIVES}|gpg|enc|age|txt|z|wal|shm|journal|bak|old|backup|copy|part))*"
"""What follows the telling part of a name once the file is rotated, compressed or set aside."""
_SETTINGS = "json|ya?ml|toml|ini|xml|txt|csv|xlsx?|php"
_STAGES = "local|dev|development|test|staging|prod|production"
_DATA = ("csv", "json", "xml", "dat", "archive")
_NO_PAGE = r"[^/]*(?<!\.html)(?<!\.xhtml)(?<!\.htm)(?<!\.pdf)(?<!\.md)(?<!\.png)(?<!\.jpg)(?<!\.svg)(?<!\.webp)"

_ARCHIVE = None
"""In place of a kind: the rest of the name decides."""
_FILE_ENDINGS = {
    Leftover.CREDENTIALS: "(?:pem|key|p8|p12|pfx|pkcs12|jks|keystore|ppk|kdbx?|ovpn|htpasswd|tfstate|tfvars"
    rf"|env(?:\.(?:{_STAGES}))?){_PACKED}",
    Leftover.DUMP: f"(?:sql|mysql|pgsql|psql|dump|pgdump|dmp|bson|rdb|bacpac){_PACKED}",
    Leftover.DATABASE: f"(?:sqlite[23]?|db3?|s3db|mdb|accdb|ibd|myd|myi|frm|mdf|ndf|ldf|fdb|duckdb){_PACKED}",
    Leftover.LOG: f"log{_PACKED}",
    Leftover.COPY: r"(?:(?:bak|bkp?|backup|old|orig|original|save|copy|tmp|temp|sw[nop]|rej)\d*"
    rf"|rpm(?:save|new|orig)|dpkg-(?:old|dist|new)){_PACKED}|php[ ._-]{_NO_PAGE}"
    r"|(?:html?|css|js|json|xml|ya?ml|ini|conf)[_-](?:bak|backup|old|orig|save|copy)\d*",
    Leftover.BACKUP: "wpress|wpstg|sgbp|jpa|jps|daf",
    Leftover.SCRIPT: "|".join(SCRIPT_ENDINGS),
    _ARCHIVE: rf"(?:{_ARCHIVES}|z\d\d){_PACKED}",
}
_SECRET_FILES = (
    *("authorized_keys", "htpasswd", "passwd", r"passwords?\.(?:txt|csv|xlsx?)", rf"secrets?\.(?:{_SETTINGS})"),
    *(rf"credentials(?:\.(?:{_SETTINGS}))?", r"service[_-]?account[\w-]*\.json", r"sftp-config\.json", r"web\.config"),
    *(r"php\.ini", r"config(?:uration|\.inc)?\.php", r"local_?settings\.(?:php|py)", r"database\.yml"),
    *(r"appsettings(?:\.\w+)?\.json", r"auth\.json", r"token\.json", r"sftp\.json", r"ws_ftp\.ini", r"winscp\.ini"),
    *(r"my\.cnf", "pgpass", "kubeconfig", r"wallet\.dat", r"settings\.py", rf"env[._-](?:{_STAGES}|txt)"),
    *(rf"{kind}[_-]?key(?:\.json)?" for kind in ("private", "secret", "api", "deploy", "ssh")),
    *(rf"{kind}[_-]credentials(?:\.(?:{_SETTINGS}))?" for kind in ("aws", "db", "ftp", "google")),
)
# Each may be followed by `_PACKED`.
_FILE_NAMES = {
    Leftover.HIDDEN: [r"\.[^/]*", r"desktop\.ini"],
    Leftover.CREDENTIALS: [
        *(start + _NO_PAGE for start in ("id_(?:rsa|dsa|ecdsa|ed25519)", "ssh_host_", "wp-config", "client_secret")),
        *_SECRET_FILES,
    ],
    Leftover.DUMP: [
        *(
            rf"{start}[_-]?(?:backup|dump)[\d_-]*(?:\.(?:{'|'.join(_DATA)}|txt))?"
            for start in ("db", "database", "mysql", "mongo")
        ),
        *(rf"backup[\d_-]*\.(?:{'|'.join(_DATA)})", r"core\.\d+(?=/)"),
    ],
    Leftover.DATABASE: [r"ibdata\d", r"mysql-bin\.\d+"],
    Leftover.LOG: [
        *("error_log", "access_log", "php_errors?_?log", r"nohup\.out"),
        *(r"log\.txt", r"errors?\.txt", r"debug\.txt"),
    ],
    Leftover.COPY: ["#[^/]*#", r"~\$[^/]*"],
    Leftover.VERIFICATION: [
        *(start + r"[0-9a-f]{12,}\.html" for start in ("google", "yandex_", "naver")),
        r"pinterest-[0-9a-f]{5}\.html",
        *(r"baidu_verify_[\w-]+\.html", r"bingsiteauth\.xml", r"seznam-wmt-\w+\.txt"),
    ],
}
_FOLDER_ENDINGS = {
    Leftover.CREDENTIALS: "pem|key",
    Leftover.DUMP: "sql|dump",
    Leftover.LOG: "log",
    Leftover.COPY: r"(?:bak|bkp|backup|old|orig|save|swp|tmp)[\d._-]*",
}
_FOLDER_NAMES = {
    Leftover.HIDDEN: [r"\.[^/]*", r"lost\+found", "__macosx", "__pycache__", "_svn", "web-inf", "app_data"],
    Leftover.BACKUP: [
        *("updraft", "ai1wm-backups", "backups-dup-(?:lite|pro)", "wp-snapshots", "wpvividbackups"),
        *(r"backwpup-\w+-\w+", "backupbuddy_backups", "aiowps_backups", r"backupwordpress-\w+-backups"),
    ],
    Leftover.SCRIPT: ["cgi-bin"],
}

_BACKUP_FOLDER = re.compile(r"_*(?:(?:db|site|sql)[_-]?)?(?:backups?|bak)(?:[_-]?db|[\d._-]*)", re.IGNORECASE)
_EXPLORERS_COPY = re.compile(r" - copy(?: \(\d+\))?(?:\.\w+)?$", re.IGNORECASE)
_BACKUP_WORD = r"back[_-]?up|(?<![a-z])(?:bak|bkp|(?:db|sql|mysql|pg)[_-]?dump)(?![a-z])"
_WHOLE_SITE = (
    r"(?:(?:old|full)[_-]?)?(?:www|wwwroot|web|website|site|public_html|htdocs|httpdocs|wp-content|cpmove-\w+"
    r"|wordpress|public|(?:[\w-]+\.)+(?:com|org|info|co\.\w\w)|\w+_(?:sql|db|dump)"
    r"|db|database|dump|mysql|sql|\w+_[0-9a-f]{12,}_(?:\d+_)?archive)(?:[._-]?(?:old|full|\d{4}[\dt._-]*))?"
    rf"(?:\.(?:{_ARCHIVES}))+"
)
_PROGRAM = r"[a-z][_-](?:v\d|\d\.\d)|setup|installer|tool|guide|manual"
_DATED = r"20\d\d|^backup[_-]\d"


_Finder = tuple[Callable[[bytes, int], re.Match[bytes] | None], list[Leftover | None]]
"""A search for any of many expressions, and the kind that each of its groups stands for."""


def _finder(opening: str, by_start: dict[str, list[tuple[Leftover | None, str]]], closing: str = "") -> _Finder:
    def any_of(choices: list[tuple[Leftover | None, str]]) -> str:
        return "|".join(f"(?:{expression})()" for _, expression in choices)

    branches = "|".join(f"{re.escape(start)}(?:{any_of(choices)})" for start, choices in by_start.items())
    kinds = [kind for choices in by_start.values() for kind, _ in choices]
    return re.compile(f"{opening}(?:{branches}){closing}(?=/)".encode()).search, [None, *kinds]


def _by_first_character(names: dict[Leftover, list[str]]) -> dict[str, list[tuple[Leftover | None, str]]]:
    """The engine tries branches one by one, so this spares each name most of them."""
    by_start: dict[str, list[tuple[Leftover | None, str]]] = {}
    for kind, expressions in names.items():
        for expression in (each.removeprefix("\\") for each in expressions):
            by_start.setdefault(expression[0], []).append((kind, expression[1:]))
    return by_start


@cache
def _finders(folders: bool) -> tuple[_Finder, _Finder]:
    """The whole name tells more than its ending, so it comes last. Each starts with a literal, which fails fast."""
    endings, names = (_FOLDER_ENDINGS, _FOLDER_NAMES) if folders else (_FILE_ENDINGS, _FILE_NAMES)
    return (
        _finder(r"\.(?!html/|jpg/|pdf/|png/)", {"": list(endings.items())}),
        _finder("/", _by_first_character(names), "" if folders else _PACKED),
    )


def leftovers_among(names: list[str], *, folders: bool, in_backups: bool = False) -> dict[str, Leftover]:
    """`in_backups` says that the names lie in or below a folder that `is_named_for_backups`."""
    text = f"/{'/'.join(names)}/".encode("ascii", "replace").lower()
    found = {name: Leftover.COPY for name in names if name.endswith("~")} if ord("~") in text else {}
    if b" - copy" in text:
        found |= dict.fromkeys(filter(_EXPLORERS_COPY.search, names), Leftover.COPY)
    if in_backups and not folders:
        found |= {name: Leftover.BACKUP for name in names if name.lower().rpartition(".")[2] in _DATA}
    for search, kinds in _finders(folders):
        place, counted = -1, 0
        while match := search(text, counted):
            place, counted = place + text.count(b"/", counted, match.end()), match.end()
            kind = kinds[match.lastindex or 0]
            if kind or _is_backup(names[place].lower(), in_backups):
                found[names[place]] = kind or Leftover.BACKUP
    return found


def is_named_for_backups(folder: str) -> bool:
    """Its pages may be about backups, but its archives and data files are the real thing."""
    return "k" in folder.lower() and _BACKUP_FOLDER.fullmatch(folder) is not None


def _is_backup(archive: str, in_backups: bool) -> bool:
    if in_backups or re.search(_BACKUP_WORD, archive):
        return bool(re.search(_DATED, archive)) or not re.search(_PROGRAM, archive)
    return re.fullmatch(_WHOLE_SITE, archive) is not None


def key_named_by(name: str) -> str | None:
    """The IndexNow key that a file of this name would hold."""
    from .notify import INDEXNOW_KEY

    return name[:-4] if name.endswith(".txt") and INDEXNOW_KEY.fullmatch(name[:-4]) else None
