"""Terminal clients of the public API. httpx and rich load on use, so that `--help` is quick."""

import click

from mctree_service.commands.predict import predict
from mctree_service.commands.publish import publish
from mctree_service.commands.train import train
from mctree_service.commands.trees import trees

CLIENT_COMMANDS: list[click.Command] = [train, trees, publish, predict]
