"""The names and titles of metrics, objectives, methods and exports, for clients to show."""

from flask import Response

from mctree import options
from mctree.model import export
from mctree.model.evaluate import metrics
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply

routes = Routes("vocabulary")


class Vocabulary(metrics.Catalogue):
    methods: list[options.MethodEntry]
    exports: list[export.ExportFormat]


@routes.add("GET", "/vocabulary", reply=Vocabulary)
def get_vocabulary() -> Response:
    """List the metrics, objectives, methods and export formats, with their titles."""
    methods, exports = options.method_catalogue(), export.catalogue()
    return reply(Vocabulary(**metrics.catalogue(), methods=methods, exports=exports))
