"""One log format for every process: JSON lines, or plain lines on a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

_LIBRARY_LEVEL = logging.WARNING

_log = structlog.get_logger()


def configure_logs(level: str) -> None:
    threshold = logging.getLevelNamesMapping()[level.upper()]
    is_terminal = sys.stderr.isatty()
    render: Processor = structlog.dev.ConsoleRenderer(pad_event_to=0) if is_terminal else _to_json
    annotate: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="timestamp"),
        _describe_exception,
    ]
    structlog.configure(
        processors=[*annotate, render],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=lambda *_: _WRITER,
        cache_logger_on_first_use=True,
    )
    _WRITER.takes_json_info = threshold <= logging.INFO and not is_terminal
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(foreign_pre_chain=annotate, processor=render)
    )
    logging.basicConfig(handlers=[handler], level=max(threshold, _LIBRARY_LEVEL), force=True)
    logging.captureWarnings(True)


def log_quickly(event: dict[str, Any]) -> None:
    """`log.info(**event)` at a quarter of the cost, which is a large part of a prediction's."""
    if _WRITER.takes_json_info:
        event["level"], event["timestamp"] = "info", datetime.now(UTC)
        _WRITER.info(_to_json(None, "info", event))
    else:
        _log.info(**event)


class _Writer:
    """Drops a line that cannot be written: a full disk under the log must fail no request."""

    takes_json_info = False

    def info(self, line: str) -> None:
        try:  # quicker than `suppress`, and every prediction writes a line
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()
        except OSError:
            pass

    debug = warning = error = exception = critical = info


_WRITER = _Writer()


def _to_json(_logger: WrappedLogger, _method: str, event: EventDict) -> str:
    try:
        return orjson.dumps(event, default=repr, option=orjson.OPT_UTC_Z).decode()
    except orjson.JSONEncodeError:  # a number in a URL may be past its 64 bits
        return json.dumps(event, default=_spelled)


def _spelled(value: object) -> str:
    return f"{value:%Y-%m-%dT%H:%M:%S.%fZ}" if isinstance(value, datetime) else repr(value)


def _describe_exception(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """Log an exception's type and stack, but not its message, which may quote a record."""
    given = event.pop("exc_info", None)
    error = given[1] if isinstance(given, tuple) else sys.exception() if given is True else given
    if isinstance(error, BaseException):
        stack = "".join(traceback.format_tb(error.__traceback__))
        event["exception"] = stack + type(error).__qualname__
    return event
