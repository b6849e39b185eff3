"""The addresses of the app. All of them lie under its secret."""

from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect

from workup.api.examples import EXAMPLES
from workup.app import downloads
from workup.app.controls import CONTROLS
from workup.app.desk import Desk, run_of
from workup.app.folders import SYNTHETIC, AnalysisFolder
from workup.app.jobs import jobs_of
from workup.app.review import STEPS, Review
from workup.app.rewording import Rewording
from workup.core.dictionary import ROLES, TYPES
from workup.core.errors import WorkupError
from workup.files import writing
from workup.reading import codebook
from workup.serve.app import Lane
from workup.serve.guard import HEADERS
from workup.serve.replies import Refusal, reply

MOST_UPLOAD_BYTES = 500_000_000
_POLICY = "Content-Security-Policy"
_OF_THE_APP = {_POLICY: f"{HEADERS[_POLICY]}; frame-src 'self'"}
_OF_A_RESULT = {
    # Each names its one script by a hash, in a policy of its own. A browser holds it to both.
    _POLICY: "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
}
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_GONE = "This analysis is not here. It may have been deleted in another tab."

Heading = Literal["role", "type", "label", "unit", "values", "missing", "reason"]


class PageEdit(BaseModel, extra="forbid", allow_inf_nan=False):
    options: dict[str, bool | int | float | str | list[str] | None] = {}
    columns: dict[str, dict[Heading, str]] = {}
    title: Annotated[str | None, Field(max_length=200)] = None


def found(request: Request, analysis: str) -> AnalysisFolder:
    folder: AnalysisFolder | None = request.app.state.desk.workspace.find(analysis)
    if folder is None:
        raise Refusal(_GONE, status=404)
    return folder


async def _upload(request: Request) -> AsyncIterator[Path]:
    """Straight to the disk. What is not taken in is removed."""
    path = request.app.state.desk.workspace.draft()
    try:
        with writing(path), path.open("xb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
        yield path
    except ClientDisconnect as error:
        raise Refusal("The file was cut short. Choose it again.", status=400) from error
    finally:
        path.unlink(missing_ok=True)


Found = Annotated[AnalysisFolder, Depends(found)]
Uploaded = Annotated[Path, Depends(_upload)]


def page() -> APIRouter:
    router, package = APIRouter(), files("workup")
    assets = {file.name: file.read_bytes() for file in (package / "app/static").iterdir()}
    assets["report.css"] = (package / "report/templates/page.css").read_bytes()
    assets["serve.css"] = (package / "serve/static/page.css").read_bytes()
    assets["icon.svg"] = (package / "serve/static/icon.svg").read_bytes()
    html = assets.pop("index.html")

    @router.get("/")
    async def index() -> Response:
        return HTMLResponse(html, headers=_OF_THE_APP)

    @router.get("/static/{name}")
    async def asset(name: str) -> Response:
        if name not in assets:
            raise Refusal("There is no such file.", status=404)
        return Response(assets[name], media_type=_TYPES[PurePath(name).suffix])

    @router.get("/about")
    async def about(request: Request) -> Response:
        controls = {
            name: asdict(control) | {"help": Rewording().text(control.help)}
            for name, control in CONTROLS.items()
        }
        return reply(
            {"controls": controls, "roles": ROLES, "types": TYPES, "examples": list(EXAMPLES)}
            | {"most_bytes": MOST_UPLOAD_BYTES}
            | {"folder": str(request.app.state.desk.workspace.path)}
        )

    return router


def analyses(desk: Desk, quick: Lane, slow: Lane) -> APIRouter:
    """Whatever changes an analysis answers with its new state."""
    router, costing = APIRouter(prefix="/analyses"), Lane()

    async def after(folder: AnalysisFolder, change: Callable[..., Any], *given: Any) -> Response:
        await quick(change, folder, *given)
        return await state(folder)

    @router.get("")
    async def listing() -> Response:
        return reply(await quick(desk.listing))

    @router.post("/table")
    async def create(name: str, file: Uploaded) -> Response:
        return await state(await quick(desk.workspace.create, name, file, {}))

    @router.post("/example/{kind}")
    async def example(kind: str) -> Response:
        if kind not in EXAMPLES:
            raise Refusal("There is no such example.", status=404)
        return await state(await quick(desk.example, kind))

    @router.get("/{analysis}")
    async def state(folder: Found) -> Response:
        return reply(await quick(desk.state, folder))

    @router.patch("/{analysis}")
    async def change(folder: Found, edit: PageEdit) -> Response:
        return await after(folder, desk.change, edit.options, edit.columns, edit.title)

    @router.delete("/{analysis}")
    async def delete(folder: Found) -> Response:
        return reply(await quick(desk.delete, folder))

    @router.post("/{analysis}/copy")
    async def copy(folder: Found) -> Response:
        return await state(await quick(desk.workspace.copy, folder))

    @router.get("/{analysis}/steps/{step}")
    async def step(folder: Found, step: str) -> Response:
        if step not in STEPS:
            raise Refusal("There is no such step.", status=404)
        review = await quick(Review.of, folder)
        return reply(await slow(review.of_step, step))

    @router.get("/{analysis}/seconds/{effort}")
    async def seconds(folder: Found, effort: str) -> Response:
        review = await quick(Review.of, folder)
        return reply(await costing(review.seconds, effort))

    @router.post("/{analysis}/tables/{slot}")
    async def upload(
        folder: Found,
        slot: Literal["table", "external", "dictionary", "validation"],
        name: str,
        file: Uploaded,
    ) -> Response:
        return await after(folder, desk.receive, slot, name, file)

    @router.delete("/{analysis}/tables/{slot}")
    async def take_back(folder: Found, slot: Literal["external", "dictionary"]) -> Response:
        return await after(folder, desk.take_back, slot)

    @router.post("/{analysis}/jobs/{kind}")
    async def start(folder: Found, kind: Literal["run", "validation", "synthetic"]) -> Response:
        return await after(folder, desk.start, kind)

    @router.delete("/{analysis}/jobs/{name}")
    async def cancel(folder: Found, name: str) -> Response:
        return await after(folder, desk.jobs.cancel, name)

    return router


def results(desk: Desk, quick: Lane, slow: Lane) -> APIRouter:
    router = APIRouter(prefix="/analyses/{analysis}")

    def require_done(folder: AnalysisFolder, job: str = "run") -> None:
        if jobs_of(folder).get(job, {}).get("status") != "done":
            raise Refusal("There is no such result yet.", status=404)

    def result(folder: AnalysisFolder, name: str) -> Path:
        require_done(folder)
        if path := downloads.shareable(folder, name):
            return path
        raise Refusal("The analysis has no such result, or it has been changed since.", status=404)

    def passing(path: Path, name: str) -> Response:
        return FileResponse(path, filename=name, background=BackgroundTask(path.unlink))

    @router.get("/files/{name:path}")
    def download(folder: Found, name: str) -> Response:
        path = result(folder, name)
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")

    @router.get("/pages/{name:path}")
    def show(folder: Found, name: str) -> Response:
        """A page of results, whose advice points to the app's controls."""
        if not name.endswith(".html"):
            return download(folder, name)
        markup = result(folder, name).read_text(encoding="utf-8")
        rewording = Rewording(run_of(folder)["set_aside"], is_after_run="/" in name)
        return HTMLResponse(rewording.page(markup), headers=_OF_A_RESULT)

    @router.get("/shareable.zip")
    def everything(folder: Found) -> Response:
        require_done(folder)
        downloads.write_zip(folder, path := desk.workspace.draft())
        return passing(path, f"{folder.id}.zip")

    @router.get("/synthetic.csv")
    def synthetic(folder: Found) -> Response:
        require_done(folder, "synthetic")
        content = "\ufeff".encode() + (folder.path / SYNTHETIC).read_bytes()  # For Excel.
        attached = {"Content-Disposition": f'attachment; filename="{folder.id}-synthetic.csv"'}
        return Response(content, headers=attached, media_type="text/csv")

    @router.get("/dictionary.xlsx")
    async def dictionary(folder: Found) -> Response:
        def written(review: Review) -> Path:
            if isinstance(dataset := review.dataset, WorkupError):
                raise dataset
            codebook.write(dataset.dictionary, path := desk.workspace.draft().with_suffix(".xlsx"))
            return path

        path = await slow(written, await quick(Review.of, folder))
        return passing(path, f"{folder.id}-dictionary.xlsx")

    return router
