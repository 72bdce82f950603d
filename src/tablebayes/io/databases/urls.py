"""Database URLs, and keeping their passwords out of all that is said."""

import re
from urllib.parse import quote, unquote

SCHEME = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+|:\w+)?://", re.IGNORECASE)
PASSWORD_SETTING = re.compile(r"""((?:password|pwd)\s*=\s*)('[^']*'|[^&;\s]*)""", re.IGNORECASE)


def scheme_of(data: object) -> str | None:
    found = SCHEME.match(data) if isinstance(data, str) else None
    return found[1].lower() if found else None


def without_password(text: str) -> str:
    """For any text that may be a mistyped URL or a list of settings."""
    return re.sub(r"(?s)(^|/)([^:/]*):[^/].*@", r"\1\2:***@", PASSWORD_SETTING.sub(r"\1***", text))


def for_postgres(url: str) -> str:
    """People paste passwords with @, / or % in them, and the driver would quote the pieces in its errors."""
    rest = url.partition("://")[2]
    if found := re.match(r"(?s)([^:/?]*):(?![0-9]+/[^@]*\?)(.*)@(?=[^@]*$)", rest):
        rest = f"{quote(unquote(found[1]), safe='')}:{quote(unquote(found[2]), safe='')}@{rest[found.end() :]}"
    return f"postgresql://{rest}"


def scrubbed(message: str, url: str) -> str:
    """A driver's message about `for_postgres`'s URL, without the password."""
    in_login = re.findall(r"^postgresql://[^:/?@]*:([^@/]*)@", url)
    for password in filter(None, [*in_login, *(value for _, value in PASSWORD_SETTING.findall(url))]):
        message = message.replace(password, "***").replace(unquote(password), "***")
    return message
