"""The character set that a Content-Type declares."""

import codecs

from werkzeug.http import parse_options_header


def known_charset(content_type: str | None) -> str | None:
    """None also for what names no text encoding, such as the `binary` of `file --mime`."""
    declared = parse_options_header(content_type)[1].get("charset")
    try:
        b"text".decode(declared or "", "replace")
    except (LookupError, ValueError):
        return None
    return codecs.lookup(declared or "").name
