"""Add cross-validations, traffic, users' trees and job names, and derive metrics on reading."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _drop_stored_metrics()
    _extend_jobs()
    _name_the_jobs_of_versions()
    _add_cross_validations()
    _add_user_trees()
    _add_traffic()
    op.create_index("ix_datasets_sha256", "datasets", ["sha256"])
    op.add_column("workers", sa.Column("compiled", sa.Double()))


def _drop_stored_metrics() -> None:
    """Each is a function of the counts in the candidate's shape, so nothing is lost."""
    with op.batch_alter_table("candidates") as candidates:
        for rows in ("train", "validation", "test"):
            for metric in ("accuracy", "f1_macro", "balanced_accuracy", "error_cost"):
                candidates.drop_column(f"{rows}_{metric}")


def _extend_jobs() -> None:
    for name in ("name", "given_options", "dataset_overrides"):
        op.add_column("jobs", sa.Column(name, sa.JSON()))
    jobs = sa.table("jobs", sa.column("dataset_id"), sa.column("dataset_overrides", sa.JSON()))
    datasets = sa.table("datasets", sa.column("id"), sa.column("summary", sa.JSON()))
    connection = op.get_bind()
    for dataset_id in connection.scalars(sa.select(jobs.c.dataset_id).distinct()).all():
        # Read here, not in SQL: PostgreSQL's JSON operators refuse some of users' text.
        summary = connection.execute(sa.select(datasets.c.summary).filter_by(id=dataset_id))
        overrides = summary.scalar_one()["overrides"]
        connection.execute(
            jobs.update().filter_by(dataset_id=dataset_id).values(dataset_overrides=overrides)
        )


def _name_the_jobs_of_versions() -> None:
    op.add_column("model_versions", sa.Column("job_id", sa.String()))
    op.execute("UPDATE model_versions SET job_id = 'job_' || substr(tree_id, 6, 20)")


def _add_cross_validations() -> None:
    op.create_table(
        "cross_validations",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("folds", sa.Integer(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("summary", sa.JSON()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("succeeded_at", sa.Double()),
        sa.PrimaryKeyConstraint("number", name="pk_cross_validations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_cross_validations_job_id", "cross_validations", ["job_id"])
    op.create_table(
        "folds",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("cross_validation", sa.Integer(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("result", sa.JSON()),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.Column("worker", sa.String()),
        sa.Column("worker_pid", sa.Integer()),
        sa.Column("lease_ends_at", sa.Double()),
        sa.Column("cancel_requested", sa.Boolean(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.Column("stop_reason", sa.String()),
        sa.Column("error", sa.JSON()),
        sa.Column("started_at", sa.Double()),
        sa.Column("finished_at", sa.Double()),
        sa.PrimaryKeyConstraint("number", name="pk_folds"),
        _belongs_to_a_job("folds"),
        sa.ForeignKeyConstraint(
            ["cross_validation"],
            ["cross_validations.number"],
            name="fk_folds_cross_validation",
            ondelete="CASCADE",
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_folds_status", "folds", ["status", "number"])
    op.create_index("ix_folds_job_id", "folds", ["job_id"])
    op.create_index("ix_folds_cross_validation", "folds", ["cross_validation"])


def _add_user_trees() -> None:
    op.create_table(
        "user_trees",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("tree", sa.JSON(), nullable=False),
        sa.Column("edit", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_user_trees"),
        _belongs_to_a_job("user_trees"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_user_trees_job_id", "user_trees", ["job_id"])


def _add_traffic() -> None:
    op.create_table(
        "traffic",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("writer", sa.String(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", "version", "day", "writer", name="pk_traffic"),
        sa.ForeignKeyConstraint(
            ["name", "version"],
            ["model_versions.name", "model_versions.version"],
            name="fk_traffic_name",
            ondelete="CASCADE",
        ),
    )


def _belongs_to_a_job(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["job_id"], ["jobs.id"], name=f"fk_{table}_job_id", ondelete="CASCADE"
    )
