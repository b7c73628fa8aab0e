"""A module of routes per resource."""

from mctree_service.routes import (
    datasets,
    health,
    inference,
    jobs,
    models,
    page,
    predictions,
    trees,
)

ALL_ROUTES = [
    module.routes
    for module in (datasets, jobs, trees, models, predictions, inference, health, page)
]
ALL_OPERATIONS = [operation for routes in ALL_ROUTES for operation in routes.operations]
