"""The routes: the API for programs, and the page with what it asks for."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from workup import __version__
from workup.core.words import paragraph
from workup.predictor.model import SavedModel
from workup.reading.writing import csv_bytes
from workup.serve import form, messages, records, table_views, tables, views
from workup.serve.access import Access
from workup.serve.guard import Guard
from workup.serve.messages import ExplainRequest, PageRequest, PredictRequest
from workup.serve.replies import Refusal, refuse, reply

T = TypeVar("T")

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_FOR_RESEARCH = "For research: this is not a medical device."
_EXAMPLE = 'Send {"patients": [{"column": value}]} with Content-Type: application/json.'
PRIVATELY: dict[str, Any] = {
    "docs_url": None,  # Both viewers load their scripts from the network.
    "redoc_url": None,
    "redirect_slashes": False,
    # Telemetry records rejected input and the messages of errors.
    "telemetry": {"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
}
"""How FastAPI is set up where it sees patients."""


class Lane:
    """One job at a time, away from the event loop. More threads would only take more memory."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)


def create_app(
    model: SavedModel, access: Access | None = None, *, differs: Iterable[str] = ()
) -> FastAPI:
    """The page and the JSON API of a saved model, as an ASGI app.

    Parameters
    ----------
    model
        From `workup.load`.
    access
        Who may use it. By default, only this machine.
    differs
        The predictors in which its patients really differ from those of training.

    Examples
    --------
    >>> from workup.serve import create_app
    >>> create_app(workup.load("results/model.workup")).title
    'workup: outcome'
    """
    model = model.for_population(differs)
    app = FastAPI(
        title=f"workup: {model.schema.outcome.title}",
        description=paragraph(model.card.notice, model.eligibility, _FOR_RESEARCH),
        version=__version__,
        exception_handlers={HTTPException: _refused, RequestValidationError: _malformed},
        **PRIVATELY,
    )
    quick, slow = Lane(), Lane()  # A prediction never waits for an explanation or a table.
    refusals: dict[int | str, Any] = {"4XX": {"model": messages.Refused, "description": "Refused"}}
    app.include_router(_api(model, quick, slow), responses=refusals)
    app.include_router(_page(model, quick, slow), include_in_schema=False)
    app.add_middleware(Guard, access=access or Access())
    app.openapi_schema = app.openapi()
    messages.specialise(app.openapi_schema, model)
    return app


async def _upload(
    request: Request,
    extension: Annotated[str, Query(pattern="^[A-Za-z0-9]{1,12}$")] = "csv",
    sheet: str | None = None,
) -> tables.Upload:
    if request.headers.get("content-type", "").startswith("multipart/"):
        cure = "Send the file itself as the body, as with curl --data-binary @FILE."
        raise Refusal(f"The Content-Type is that of a form. {cure}", "Content-Type", 415)
    try:
        return tables.Upload(await request.body(), extension, sheet)
    except ClientDisconnect as error:
        raise Refusal("The body was cut short.", "body", 400) from error


Uploaded = Annotated[tables.Upload, Depends(_upload)]


def _api(model: SavedModel, quick: Lane, slow: Lane) -> APIRouter:
    router = APIRouter()
    caution = {} if model.card.signal else {"notice": model.card.notice}

    @router.post("/predict", response_model=messages.Predictions)
    async def predict(asked: PredictRequest) -> Response:
        """Each patient's prediction, in order: the rows of `workup predict`."""
        found = await quick(records.predictions, model, asked.patients, asked.over_time)
        return reply({"predictions": found, **caution})

    @router.post("/explain", response_model=messages.Explanations)
    async def explain(asked: ExplainRequest) -> Response:
        """Why each patient has their prediction: what `workup explain --json` prints."""
        question = asked.method, asked.outcome, asked.horizon
        found = await slow(records.explanations, model, asked.patients, *question)
        return reply({"explanations": found, **caution})

    @router.post(
        "/predict/table",
        response_class=Response,
        responses={200: {"content": {"text/csv": {}}}},
        openapi_extra={"requestBody": {"required": True, "content": _FILE}},
    )
    async def predict_table(upload: Uploaded, over_time: bool = False) -> Response:
        """From the bytes of any file that `workup predict` reads, to the CSV that it writes."""
        content = await slow(lambda: csv_bytes(tables.scores(model, upload, over_time)[0]))
        return Response(content, media_type="text/csv")

    @router.get("/model")
    async def about() -> Response:
        """What the model predicts, from which columns, and what it was validated on."""
        return reply(views.about(model) | caution)

    return router


def _page(model: SavedModel, quick: Lane, slow: Lane) -> APIRouter:
    router, html, package = APIRouter(), form.page(model), files("workup")
    assets = {file.name: file.read_bytes() for file in (package / "serve/static").iterdir()}
    assets["report.css"] = (package / "report/templates/page.css").read_bytes()

    @router.get("/")
    async def page() -> Response:
        return HTMLResponse(html)

    @router.get("/static/{name}")
    async def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404)
        return Response(assets[name], media_type=_TYPES[PurePath(name).suffix])

    @router.post("/page/result")
    async def result(asked: PageRequest) -> Response:
        return reply(await quick(views.result, model, asked))

    @router.post("/page/reasons")
    async def reasons(asked: PageRequest) -> Response:
        return reply(await slow(views.reasons, model, asked))

    @router.post("/page/curve")
    async def curve(asked: PageRequest) -> Response:
        return reply(await slow(views.curve, model, asked))

    @router.post("/page/table")
    async def table(upload: Uploaded) -> Response:
        return reply(await slow(table_views.table, model, upload))

    @router.post("/page/table/sheets")
    async def sheets(upload: Uploaded) -> Response:
        return reply(await slow(tables.sheets, upload))

    @router.post("/page/table/row")
    async def table_row(upload: Uploaded, row: Annotated[int, Query(ge=1)]) -> Response:
        return reply(await slow(table_views.row, model, upload, row))

    return router


async def _refused(_: Request, error: HTTPException) -> Response:
    field = error.field if isinstance(error, Refusal) else None
    return refuse(error.detail, field, error.status_code, error.headers)


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    """The first fault only, and without the input that FastAPI would send back."""
    fault = error.errors()[0]
    path, message = fault["loc"][1:], fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "json_invalid" or not path:
        return refuse(f"The body is not a JSON object. {_EXAMPLE}", "body", 422)
    return await _refused(request, Refusal.at(path, f"{message}."))
