"""The first tables and views."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_DECIMAL = sa.Numeric().with_variant(sa.Text(), "sqlite")
_BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # so that exports have one order
_CURRENT: dict[str, Any] = {"sqlite_where": sa.text("is_current"), "postgresql_where": sa.text("is_current")}
_AMOUNTS = ("subtotal", "tax", "discount", "shipping", "tip", "rounding", "total", "amount_due")


def _columns(kind: Any, *names: str, **options: Any) -> list[sa.Column[Any]]:  # noqa: ANN401
    return [sa.Column(name, kind, **options) for name in names]


def _amounts(*names: str) -> list[sa.Column[Any]]:
    return [column for name in names for column in (*_columns(_DECIMAL, name), *_columns(sa.BigInteger, f"{name}_e4"))]


def _part_of_document(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("document_key", sa.Integer, sa.ForeignKey("documents.document_key"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *columns,
    )


def _part_of_run(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.run_id"), primary_key=True), *columns)


def upgrade() -> None:
    _create_tables()
    _create_views()


def _create_tables() -> None:
    op.create_table(
        "runs",
        sa.Column("run_id", sa.Integer, primary_key=True),
        *_columns(sa.Text, "source", "location", "selection", nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        *_columns(sa.Integer, "files_new", "files_known", "files_ignored", nullable=False),
        *_columns(sa.Integer, "files_unselected", "files_unfinished", "known_until", nullable=False),
        sa.Column("plan_s", sa.Double, nullable=False),
        sa.Column("docproc_version", sa.Text, nullable=False),
        *_columns(sa.Text, "ocr_engine", "ocr_version", "ocr_fallback", "classifier", "long_classifier", "extractor"),
        sa.Column("settings", sa.Text, nullable=False),
    )
    _part_of_run(
        "shards",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("published_at", sa.DateTime, nullable=False),
        *_columns(sa.Integer, "files_published", "files_superseded", nullable=False),
        *_columns(sa.Double, "read_s", "understand_s", "publish_s", nullable=False),
    )
    _part_of_run(
        "batches",
        *_columns(sa.Integer, "documents", "rejected", "in_review", "payable", nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
    )
    _part_of_run("alerts", sa.Column("code", sa.Text, primary_key=True), sa.Column("message", sa.Text, nullable=False))
    op.create_table(
        "changes", sa.Column("change", sa.Integer, primary_key=True), sa.Column("made_at", sa.DateTime, nullable=False)
    )
    op.create_table(
        "files",
        sa.Column("file_key", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.run_id"), nullable=False, index=True),
        sa.Column("last_run_id", sa.Integer, nullable=False),
        sa.Column("is_current", sa.Boolean, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("location", _BYTEWISE, nullable=False, index=True),
        *_columns(sa.Text, "container", "content_hash", index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("arrived_at", sa.DateTime, nullable=False),
        *_columns(sa.Integer, "page_count", "ignored", nullable=False),
        *_columns(sa.Boolean, "try_again", "has_rejection", nullable=False),
    )
    op.create_index("one_current_file", "files", ["location"], unique=True, **_CURRENT)
    op.create_table(
        "documents",
        sa.Column("document_key", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, index=True),
        sa.Column("file_key", sa.Integer, sa.ForeignKey("files.file_key"), nullable=False, index=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.run_id"), nullable=False, index=True),
        sa.Column("is_current", sa.Boolean, nullable=False),
        *_columns(sa.Text, "source", "pages", nullable=False),
        sa.Column("type", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        *_columns(sa.Text, "duplicate_of", "engine", "vendor_id"),
        sa.Column("reviewed_by", sa.Text, index=True),
        sa.Column("date_order", sa.Text),
        *_columns(sa.Text, "vendor_name", "vendor_address", "vendor_tax_id", "customer_name"),
        *_columns(sa.Text, "invoice_number", "po_number"),
        *_columns(sa.Date, "issue_date", "due_date"),
        sa.Column("currency", sa.Text),
        *_amounts(*_AMOUNTS),
        *_columns(sa.Text, "iban", "payment_reference", "issue_time"),
        sa.Column("own_status", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double),
        *_columns(sa.Text, "digest", "first_id", nullable=False),
        sa.Column("is_settled", sa.Boolean, nullable=False),
        *_columns(sa.Integer, "pending_run_id", "change", index=True),
        sa.Column("booked_in_change", sa.Integer),
        sa.Column("contests", sa.Text),
        *_columns(sa.Text, "number_key", "amount_key", "vendor_key", "tax_id_key", index=True),
    )
    op.create_index("one_current_document", "documents", ["id"], unique=True, **_CURRENT)
    op.create_index("queue", "documents", ["status", "file_key", "document_key"], **_CURRENT)
    op.create_table(
        "corrections",
        sa.Column("correction_key", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, index=True),
        sa.Column("before_key", sa.Integer, sa.ForeignKey("documents.document_key"), nullable=False),
        sa.Column("change", sa.Integer, nullable=False),
        sa.Column("made_at", sa.DateTime, nullable=False),
        *_columns(sa.Text, "made_by", "edit", nullable=False),
    )
    _part_of_document(
        "fields",
        *_columns(sa.Text, "name", "value", nullable=False),
        sa.Column("text", sa.Text),
        sa.Column("confidence", sa.Double),
        sa.Column("page", sa.Integer),
        *_columns(sa.Double, "box_left", "box_top", "box_right", "box_bottom"),
        sa.Column("corrected", sa.Boolean, nullable=False),
    )
    _part_of_document(
        "line_items",
        sa.Column("description", sa.Text),
        *_columns(_DECIMAL, "quantity", "unit_price"),
        *_amounts("amount"),
        sa.Column("cells", sa.Text, nullable=False),
    )
    _part_of_document(
        "taxes", sa.Column("rate", _DECIMAL), *_amounts("base", "amount"), sa.Column("cells", sa.Text, nullable=False)
    )
    _part_of_document(
        "explanations",
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("page", sa.Integer),
        sa.Column("weight", sa.Double),
    )
    _part_of_document("pairs", *_columns(sa.Text, "key", "value", "cells", nullable=False))
    _part_of_document(
        "reasons",
        sa.Column("is_warning", sa.Boolean, nullable=False),
        *_columns(sa.Text, "code", "message", nullable=False),
        sa.Column("overridden", sa.Boolean, nullable=False),
    )


def _create_views() -> None:
    op.execute("CREATE VIEW current_documents AS SELECT * FROM documents WHERE is_current")
    op.execute(f"""CREATE VIEW booked AS
        SELECT document_key, id, run_id, source, pages, type, engine, vendor_name, vendor_address, vendor_tax_id,
            customer_name, invoice_number, po_number, issue_date, issue_time, due_date, currency,
            {", ".join(f"{name}, {name}_e4" for name in _AMOUNTS)}, iban, payment_reference, vendor_id, reviewed_by
        FROM current_documents WHERE status = 'accepted'""")
    op.execute(f"""CREATE VIEW booked_totals AS
        SELECT currency, count(*) AS documents, {_exact_sum("total")} AS total, {_exact_sum("tax")} AS tax,
            sum(total_e4) AS total_e4, sum(tax_e4) AS tax_e4
        FROM booked GROUP BY currency""")
    op.execute("""CREATE VIEW needs_a_look AS
        SELECT document_key, id, run_id, source, pages, type, status, code, message
        FROM current_documents JOIN reasons USING (document_key)
        WHERE status IN ('review', 'rejected') AND NOT is_warning""")


def _exact_sum(name: str) -> str:
    """The sum as a decimal with as many places as its terms have. SQLite has to spell it out from the integers."""
    if op.get_bind().dialect.name != "sqlite":
        return f"sum({name})"
    e4, places = f"sum({name}_e4)", f"max(length({name}) - instr({name} || '.', '.'))"
    return f"""CASE WHEN {e4} < 0 THEN '-' ELSE '' END || (abs({e4}) / 10000)
        || CASE WHEN {places} > 0 THEN '.' || substr(printf('%04d', abs({e4}) % 10000), 1, {places}) ELSE '' END"""
