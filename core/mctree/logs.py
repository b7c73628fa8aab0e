"""One log format for every process: JSON lines, or plain lines on a terminal."""

import json
import logging
import sys
import traceback
from contextlib import suppress
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

_LIBRARY_LEVEL = logging.WARNING


def configure_logs(level: str) -> None:
    threshold = logging.getLevelNamesMapping()[level.upper()]
    render: Processor = (
        structlog.dev.ConsoleRenderer(pad_event_to=0)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(_to_json)
    )
    annotate: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="timestamp"),
        _describe_exception,
    ]
    structlog.configure(
        processors=[*annotate, render],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=lambda *_: _Writer(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(foreign_pre_chain=annotate, processor=render)
    )
    logging.basicConfig(handlers=[handler], level=max(threshold, _LIBRARY_LEVEL), force=True)
    logging.captureWarnings(True)


class _Writer:
    """Drops a line that cannot be written: a full disk under the log must fail no request."""

    def info(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    debug = warning = error = exception = critical = info


def _to_json(event: EventDict, **_: Any) -> str:
    try:
        return orjson.dumps(event, default=repr).decode()
    except orjson.JSONEncodeError:  # a number in a URL may be past its 64 bits
        return json.dumps(event, default=repr)


def _describe_exception(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """Log an exception's type and stack, but not its message, which may quote a record."""
    given = event.pop("exc_info", None)
    error = given[1] if isinstance(given, tuple) else sys.exception() if given is True else given
    if isinstance(error, BaseException):
        stack = "".join(traceback.format_tb(error.__traceback__))
        event["exception"] = stack + type(error).__qualname__
    return event
