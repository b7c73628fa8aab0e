"""`mctree traffic`."""

import click

from mctree_service.commands.choosing import only_model
from mctree_service.commands.client import Api
from mctree_service.commands.display import show, show_json, show_table, warn
from mctree_service.commands.figures import figure
from mctree_service.commands.flags import EXIT_CODES, client_options, model_option


@click.command(epilog=EXIT_CODES)
@model_option
@click.option("--version", type=int, metavar="N", help="An earlier version of the model.")
@click.option("--since", metavar="DATE", help="The first day to count, such as 2026-01-31.")
@client_options
def traffic(
    api: Api, model: str | None, version: int | None, since: str | None, as_json: bool
) -> None:
    """Show how the records that a model served fell into its leaves, beside training's."""
    name = model or only_model(api)
    served = api.get("models", name, "traffic", version=version, since=since)
    if as_json:
        return show_json(served)
    show(f"Model {name}, version {served['version']}, served {served['n']:,} records.")
    if served["n"]:
        show(f"PSI against training: {figure(served['psi'])}.\n")
        leaves = (
            [
                leaf["leaf_id"],
                f"{leaf['n']:,}",
                f"{leaf['share']:.1%}",
                f"{leaf['train_share']:.1%}",
            ]
            for leaf in served["leaves"]
        )
        in_training = "in training" + ", weighted" * served["weighted"]
        show_table(["leaf", "records", "share", in_training], leaves, wrap=False)
        show("")
        days = (
            [day["day"], f"{day['n']:,}", figure(day["psi"]), "yes" if day["shifted"] else "no"]
            for day in served["days"]
        )
        show_table(["day", "records", "PSI", "shifted"], days, wrap=False)
    return warn(served["warnings"])
