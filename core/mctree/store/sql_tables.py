"""The SQL tables. A change here needs a migration; a test holds the two together.

Users' text is kept in JSON columns, because PostgreSQL's text cannot hold every character.
Times are seconds since 1970.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)


def _work_columns() -> list[Column[Any]]:
    """What makes a row a unit of work that workers claim: see mctree.store.attempts."""
    return [
        Column("status", String, nullable=False),
        Column("attempts", Integer, nullable=False, default=0),  # claims; fences every write
        Column("losses", Integer, nullable=False, default=0),  # attempts that died
        Column("worker", String),
        Column("worker_pid", Integer),
        Column("lease_ends_at", Double),
        Column("cancel_requested", Boolean, nullable=False, default=False),
        Column("progress", JSON, nullable=False),
        Column("stop_reason", String),
        Column("error", JSON),
        Column("started_at", Double),
        Column("finished_at", Double),
    ]


def _owning_job() -> Column[str]:
    return Column(
        "job_id", String, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True
    )


datasets = Table(
    "datasets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("state", String, nullable=False),  # loading, ready or deleted
    Column("sha256", String, nullable=False, index=True),
    Column("summary", JSON, nullable=False),  # name, n_rows, columns, warnings, overrides
    Column("header", JSON, nullable=False),  # see mctree.tables.Table
    Column("created_by", String),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

dataset_chunks = Table(
    "dataset_chunks",
    metadata,
    Column("dataset", Integer, ForeignKey("datasets.number"), primary_key=True),
    Column("column_index", Integer, primary_key=True),
    Column("start", Integer, primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("name", JSON),
    Column("dataset_id", String, ForeignKey("datasets.id"), nullable=False),
    Column("dataset_name", JSON),
    Column("dataset_overrides", JSON),
    Column("test_dataset_id", String, ForeignKey("datasets.id")),
    Column("options", JSON, nullable=False),  # every value that is used
    Column("given_options", JSON),
    Column("idempotency_key", String, unique=True),  # a digest of the header
    Column("request_digest", String),
    Column("software_version", String, nullable=False),
    *_work_columns(),
    Column("run", Integer),
    Column("classes", JSON),
    Column("split", JSON),
    Column("n_candidates", Integer, nullable=False, default=0),
    Column("recommended_seq", Integer),
    Column("has_baseline", Boolean, nullable=False, default=False),
    Column("has_statistics", Boolean, nullable=False, default=False),
    Column("warnings", JSON, nullable=False),
    Column("created_by", String),
    Column("created_at", Double, nullable=False),
    Index("ix_jobs_status", "status", "number"),
    Index("ix_jobs_run", "run"),
    sqlite_autoincrement=True,
)

# Kept, since a later release may split a table otherwise. Apart from `jobs`, as it can be large.
job_splits = Table(
    "job_splits",
    metadata,
    Column("job_id", String, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("packed", LargeBinary, nullable=False),  # see mctree.settled.Split
)

# Each attempt writes under a run of its own, so that the uncommitted rows of a frozen worker
# never block its successor. A run that no job points to is garbage.
runs = Table(
    "runs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("schema", JSON),
    sqlite_autoincrement=True,
)

NO_BOUND = -1.0  # the error_bound of a tree without classes; SQLite cannot hold NaN

candidates = Table(
    "candidates",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("seq", Integer, primary_key=True),  # BASELINE_SEQ for the baseline tree
    Column("n_leaves", Integer, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("parent_seq", Integer, nullable=False),
    Column("size_bits", Double, nullable=False),
    Column("error_bound", Double, nullable=False),
    Column("max_feature_cost", Double, nullable=False),
    Column("mean_feature_cost", Double, nullable=False),
    Column("features", LargeBinary, nullable=False),  # a bit per feature
    Column("shape", LargeBinary, nullable=False),  # see mctree.model.storage.packed
)

run_blocks = Table(
    "run_blocks",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("series", String, primary_key=True),  # see mctree.store.blocks
    Column("first", Integer, primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

user_trees = Table(
    "user_trees",
    metadata,
    Column("number", Integer, primary_key=True),
    _owning_job(),
    Column("tree", JSON, nullable=False),  # see mctree.model.storage.stored
    Column("edit", JSON, nullable=False),  # parent_id, threshold, note
    Column("created_by", String),
    sqlite_autoincrement=True,
)

# One that succeeded outlives its job while a model's version comes from that job.
cross_validations = Table(
    "cross_validations",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("job_id", String, nullable=False, index=True),
    Column("folds", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("summary", JSON),
    Column("created_at", Double, nullable=False),
    Column("succeeded_at", Double),
    sqlite_autoincrement=True,
)

folds = Table(
    "folds",
    metadata,
    Column("number", Integer, primary_key=True),
    _owning_job(),
    Column(
        "cross_validation",
        Integer,
        ForeignKey("cross_validations.number", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    Column("place", Integer, nullable=False),
    Column("result", JSON),
    *_work_columns(),
    Index("ix_folds_status", "status", "number"),
    sqlite_autoincrement=True,
)

# A row outlives a purge, so that no version's number is reused.
models = Table(
    "models",
    metadata,
    Column("name", String, primary_key=True),
    Column("last_version", Integer, nullable=False),
    Column("served_version", Integer),
)

model_versions = Table(
    "model_versions",
    metadata,
    Column("name", String, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("tree_id", String, nullable=False),
    Column("job_id", String),
    Column("summary", JSON, nullable=False),  # note, earlier_notes
    Column("content", JSON, nullable=False),  # see mctree.store.records.ModelContent
    Column("restores", Integer),  # the version that it rolls back to
    Column("created_by", String),
    Column("created_at", Double, nullable=False),
)

# Each API process writes rows of its own, so that none waits for another.
traffic = Table(
    "traffic",
    metadata,
    Column("name", String, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("writer", String, primary_key=True),
    Column("counts", JSON, nullable=False),  # records by leaf id
    ForeignKeyConstraint(
        ["name", "version"], [model_versions.c.name, model_versions.c.version], ondelete="CASCADE"
    ),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),  # the secret is never stored
    Column("role", String, nullable=False),
    Column("models", JSON),
    Column("created_by", String),
    Column("created_at", Double, nullable=False),
)

# No foreign keys: an event outlives what it tells of.
events = Table(
    "events",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("key", String),
    Column("action", String, nullable=False),
    Column("subject", String, nullable=False),
    Column("model", String),
    Column("details", JSON, nullable=False),
    Index("ix_events_model", "model", "number"),
    sqlite_autoincrement=True,
)

# A row outlives a purge, without its name, so that decisions still on their way are erased too.
decision_logs = Table(
    "decision_logs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("name", String, unique=True),  # the model's
    Column("is_on", Boolean, nullable=False),
    Column("id_column", JSON),
    Column("keep_days", Double),
    sqlite_autoincrement=True,
)

# Without foreign keys, so that storing a decision waits for no other writer's locks.
decisions = Table(
    "decisions",
    metadata,
    Column("log", Integer, primary_key=True),
    Column("id", LargeBinary, primary_key=True),  # starts with the time: see decision_ids
    Column("version", Integer, nullable=False),
    Column("case_id", LargeBinary),  # UTF-8
    Column("content", LargeBinary, nullable=False),  # see mctree.store.decisions.Content
    Column("outcome", LargeBinary),  # JSON
    Index("ix_decisions_case_id", "log", "case_id", "id"),
)

# The requests that had an Idempotency-Key.
decision_retries = Table(
    "decision_retries",
    metadata,
    Column("log", Integer, primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # a digest of the header and the caller
    Column("id", LargeBinary, nullable=False),  # of the first decision
    Column("version", Integer, nullable=False),
    Column("request_digest", LargeBinary, nullable=False),
    Index("ix_decision_retries_id", "log", "id"),
)

workers = Table(
    "workers",
    metadata,
    Column("name", String, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("compiled", Double),  # the share so far, while it compiles the learner
)
