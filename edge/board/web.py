"""The board's pages. Every one is read-only."""

import time
from collections.abc import Callable
from urllib.parse import urlencode

from flask import Flask, Response, render_template, request
from prometheus_client.exposition import choose_encoder

from edge.board import cards, chart
from edge.board.banner import sum_up
from edge.board.metrics import MineCollector
from edge.board.store import Store
from edge.board.trend import span_to_show
from edge.durations import duration_text
from edge.report.page import report_page
from edge.surface.mqtt.fleet import Source
from edge.text import printable

NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
PAGE_POLICY = f"{NOTHING_ELSE}; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'"
REPORT_POLICY = f"{NOTHING_ELSE}; style-src 'unsafe-inline'"
HEADERS = {
    "Content-Security-Policy": PAGE_POLICY,
    "Cache-Control": "no-store",  # an old page must never pass for the present
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def make_app(store: Store, hosts: list[str] | None, clock: Callable[[], float] = time.monotonic) -> Flask:
    """Return the web application. It answers only to the names in `hosts`, or to any name if that is None."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = hosts
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _as_text}
    app.jinja_env.globals.update(query=_query, box=f"0 0 {chart.WIDTH} {chart.HEIGHT}")
    started_at = clock()

    @app.get("/")
    def mine() -> str:
        now = clock()
        snapshot = store.snapshot(now)
        carded, tiled = cards.divide(snapshot.gateways)
        if chosen := _chosen_source():
            carded, tiled = [each for each in snapshot.gateways if each.status.source == chosen], []
        span_s = span_to_show(now - started_at)
        return render_template(
            "mine.html",
            banner=sum_up(snapshot),
            chosen=chosen,
            cards=[cards.make_card(each, store.windows(each.status.source, span_s, now)) for each in carded],
            tiles=[cards.make_tile(each) for each in tiled],
            span=duration_text(span_s),
            clock=time.strftime("%H:%M:%S %Z"),
        )

    @app.get("/reports")
    def reports() -> str:
        return render_template("reports.html", entries=store.shelf.entries())

    @app.get("/report")
    def report() -> Response:
        source = _chosen_source()
        found = store.shelf.report(source, request.args.get("period", "")) if source else None
        if found is None:
            return _refusal(
                404, "The board does not have that report. Run edge-console report on the gateway."
            )
        return Response(report_page(found), headers={"Content-Security-Policy": REPORT_POLICY})

    @app.get("/metrics")
    def metrics() -> Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return Response(encode(MineCollector(store.snapshot(clock()))), content_type=content_type)

    @app.errorhandler(400)
    def refuse_name(_: Exception) -> Response:
        return _refusal(400, "On loopback, the board answers to no other name. Open it as localhost.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app


def _refusal(status: int, text: str) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _as_text(value: object) -> object:
    """Spell out characters that could hide or reorder text. Jinja then escapes the rest."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _query(source: Source, **more: str) -> str:
    return urlencode({"simulated" if source.simulated_root else "gateway": source.name, **more})


def _chosen_source() -> Source | None:
    """Return the gateway that the request's query names."""
    for key in ("gateway", "simulated"):
        if key in request.args:
            return Source(request.args[key], key == "simulated")
    return None
