"""What the HTTP layer needs of the application that it serves."""

from flask import Flask, current_app

from mctree.settings import Settings
from mctree_service.http.spooling import BodyLimits


def configure(app: Flask, settings: Settings, limits: BodyLimits) -> None:
    app.config.update(MCTREE_SETTINGS=settings, MCTREE_BODY_LIMITS=limits)


def current_settings() -> Settings:
    settings: Settings = current_app.config["MCTREE_SETTINGS"]
    return settings


def body_limits() -> BodyLimits:
    limits: BodyLimits = current_app.config["MCTREE_BODY_LIMITS"]
    return limits
