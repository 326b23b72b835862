"""Tells people of a failed run or a batch out of bounds, by the webhook or mail server of one connection."""

import html
import logging
from urllib.parse import urlsplit

from airflow.sdk import Connection, Context
from airflow.sdk.log import mask_secret

from docproc.core.errors import UsageError
from docproc_dags import connections

_log = logging.getLogger(__name__)


def run_failed(context: Context) -> None:
    send(context, "failed", str(context.get("exception") or "Its last task was lost with its worker."))


def run_timed_out(context: Context) -> None:
    """After a timeout Airflow runs no more tasks, so none can tell of it."""
    if context.get("reason") == "timed_out":
        send(context, "timed out", "Check that both queues have workers. The next run takes up what is left.")


def send(context: Context, event: str, details: str) -> None:
    """A notice that cannot be delivered is logged. It must not fail a run whose rows are published."""
    subject = f"{context['dag'].dag_id} {event}: {context['run_id']}"
    _log.warning("%s\n%s", subject, details)
    try:
        connection = connections.find(connections.ALERTS)
        if connection is None:
            _log.warning("Nobody was told, because there is no connection %s.", connections.ALERTS)
        elif connection.conn_type == "smtp":
            _mail(connection, subject, details)
        else:
            _post(connection, f"{subject}\n{details}")
    except Exception:
        _log.exception("The notice could not be sent through %s.", connections.ALERTS)


def _mail(connection: Connection, subject: str, details: str) -> None:
    from airflow.providers.smtp.hooks.smtp import SmtpHook

    if not (recipients := connection.extra_dejson.get("to")):
        raise UsageError(f'Give the connection {connection.conn_id} an extra such as {{"to": "team@example.com"}}.')
    with SmtpHook(connection.conn_id) as hook:
        hook.send_email_smtp(to=recipients, subject=subject, html_content=f"<pre>{html.escape(details)}</pre>")


def _post(connection: Connection, text: str) -> None:
    """The body is what the incoming webhooks of Slack and Mattermost take. Their URL is their password."""
    from airflow.providers.http.hooks.http import HttpHook
    from requests.adapters import HTTPAdapter
    from urllib3.util import Retry

    if "://" in (url := connection.host or ""):
        mask_secret(urlsplit(url).path)
    retry = Retry(3, backoff_factor=1, allowed_methods=None, status_forcelist=(429, 500, 502, 503, 504))
    hook = HttpHook("POST", connection.conn_id, adapter=HTTPAdapter(max_retries=retry))
    hook.run(json={"text": html.escape(text, quote=False)}, extra_options={"timeout": 10})
