"""The stage's sockets, its route for files, and its browser code."""

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from morphoscope.locations import ASSETS, PLOTLY, stage_path
from morphoscope.server.ahead import give_ahead
from morphoscope.server.connection import serve_stage
from morphoscope.server.framing import frame_probe
from morphoscope.server.listeners import attendance, serve_listener
from morphoscope.server.uploads import take_files
from morphoscope.stage.standalone import stylesheet

_FILES = {path.name: path for path in (ASSETS / "stage").iterdir() if path.suffix in (".js", ".html")}
_FILES["plotly.min.js"] = PLOTLY
_FILES |= {path.name: path for path in (ASSETS / "gallery").glob("*.jpg")}
_KINDS = {".html": "text/html", ".js": "text/javascript", ".jpg": "image/jpeg"}


async def _file(request: Request) -> Response:
    path = _FILES.get(request.path_params["name"])
    if path is None:
        return Response(status_code=404)
    # Never cached blindly, so an upgraded server cannot meet yesterday's code.
    return FileResponse(path, media_type=_KINDS[path.suffix], headers={"Cache-Control": "no-cache"})


async def _stylesheet(_request: Request) -> Response:
    return Response(stylesheet(), media_type="text/css", headers={"Cache-Control": "no-cache"})


def stage_routes() -> list[BaseRoute]:
    return [
        WebSocketRoute(stage_path() + "socket", serve_stage),
        WebSocketRoute(stage_path() + "follow-socket", serve_listener),
        Route(stage_path() + "attendance", attendance),
        Route(stage_path() + "standalone.css", _stylesheet),
        Route(stage_path() + "files", take_files, methods=["PUT"]),
        Route(stage_path() + "ahead", give_ahead, methods=["POST"]),
        Route(stage_path() + "frame-probe", frame_probe),
        Route(stage_path() + "{name}", _file),
    ]
