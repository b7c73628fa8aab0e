"""The log of a model's decisions, with their outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "decision_logs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.String()),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.Column("id_column", sa.JSON()),
        sa.Column("keep_days", sa.Double()),
        sa.PrimaryKeyConstraint("number", name="pk_decision_logs"),
        sa.UniqueConstraint("name", name="uq_decision_logs_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "decisions",
        sa.Column("log", sa.Integer(), nullable=False),
        sa.Column("id", sa.LargeBinary(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.LargeBinary()),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("outcome", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("log", "id", name="pk_decisions"),
    )
    op.create_index("ix_decisions_case_id", "decisions", ["log", "case_id", "id"])
    op.create_table(
        "decision_retries",
        sa.Column("log", sa.Integer(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("id", sa.LargeBinary(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("log", "key", name="pk_decision_retries"),
    )
    op.create_index("ix_decision_retries_id", "decision_retries", ["log", "id"])
