"""The names and titles of metrics, objectives, methods and exports, for clients to show."""

from flask import Response

from mctree import options
from mctree.model import export
from mctree.model.quality import metrics
from mctree.model.schema import RISK_OBJECTIVES
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply

routes = Routes("vocabulary")


class Vocabulary(metrics.Catalogue):
    risk_objectives: list[str]
    methods: list[options.MethodEntry]
    exports: list[export.ExportFormat]


@routes.add("GET", "/vocabulary", reply=Vocabulary)
def get_vocabulary() -> Response:
    """List the metrics, objectives, methods and export formats, with their titles."""
    return reply(
        Vocabulary(
            **metrics.catalogue(),
            risk_objectives=list(RISK_OBJECTIVES),
            methods=options.method_catalogue(),
            exports=export.catalogue(),
        )
    )
