"""Terminal clients of the public API. httpx and rich load on use, so that `--help` is quick."""

import click

from mctree_service.commands.cross_validate import cross_validate
from mctree_service.commands.edit import edit
from mctree_service.commands.evaluate import evaluate
from mctree_service.commands.events import events
from mctree_service.commands.keys import keys
from mctree_service.commands.log import log
from mctree_service.commands.predict import predict
from mctree_service.commands.publish import publish
from mctree_service.commands.report import report
from mctree_service.commands.traffic import traffic
from mctree_service.commands.train import train
from mctree_service.commands.trees import trees

CLIENT_COMMANDS: list[click.Command] = [
    train,
    trees,
    cross_validate,
    edit,
    evaluate,
    report,
    publish,
    predict,
    traffic,
    log,
    events,
    keys,
]
