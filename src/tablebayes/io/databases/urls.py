"""Database URLs, and keeping their passwords out of all that is said."""

import re
from urllib.parse import quote, unquote

SCHEME = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+|:\w+)?://", re.IGNORECASE)
PASSWORD_SETTING = re.compile(r"""((?:password|pwd)\s*=\s*)('[^']*'|[^&;\s]*)""", re.IGNORECASE)


def scheme_of(data: object) -> str | None:
    found = SCHEME.match(data) if isinstance(data, str) else None
    return found[1].lower() if found else None


def without_password(text: str) -> str:
    """Hide the password in text that may be a mistyped URL or a list of settings. A drive is no user."""
    return re.sub(r"(?s)(^(?![A-Z]:\\)|/)([^:/]*):[^/].*@", r"\1\2:***@", PASSWORD_SETTING.sub(r"\1***", text))


def for_postgres(url: str) -> str:
    """Escape any @, / or % in a URL's password, whose pieces the driver would quote in its errors."""
    rest = url.partition("://")[2]
    if found := re.match(r"(?s)([^:/?]*):(?![0-9]+/[^@]*\?)(.*)@(?=[^@]*$)", rest):
        rest = f"{quote(unquote(found[1]), safe='')}:{quote(unquote(found[2]), safe='')}@{rest[found.end() :]}"
    return f"postgresql://{rest}"


def scrubbed(message: str, url: str) -> str:
    """Take the password out of a driver's message about a URL from `for_postgres`."""
    in_login = re.findall(r"^postgresql://[^:/?@]*:([^@/]*)@", url)
    for password in filter(None, [*in_login, *(value for _, value in PASSWORD_SETTING.findall(url))]):
        message = message.replace(password, "***").replace(unquote(password), "***")
    return message
