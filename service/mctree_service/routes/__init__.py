"""A module of routes per resource."""

from mctree_service.routes import (
    cross_validation,
    datasets,
    decisions,
    evaluation,
    events,
    health,
    inference,
    jobs,
    keys,
    models,
    page,
    predictions,
    reports,
    traffic,
    trees,
    user_trees,
    vocabulary,
)

ALL_ROUTES = [
    module.routes
    for module in (
        datasets,
        jobs,
        trees,
        user_trees,
        cross_validation,
        evaluation,
        reports,
        models,
        traffic,
        decisions,
        predictions,
        inference,
        keys,
        events,
        vocabulary,
        health,
        page,
    )
]
ALL_OPERATIONS = [operation for routes in ALL_ROUTES for operation in routes.operations]
