"""The routes."""

import asyncio
from collections.abc import Collection
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from lessy_tui.core.module import Entry
from lessy_tui.server.chat_request import read_request
from lessy_tui.server.completion import Completion
from lessy_tui.server.guard import Guard, limited_body
from lessy_tui.server.refusal import Refusal
from lessy_tui.server.service import Service

MOST_REQUESTS = 100  # Waiting or being answered.


def make_app(service: Service, key: str, host_names: Collection[str], stopping: asyncio.Event) -> Starlette:
    async def models(request: Request) -> Response:
        listed = [_model(entry) for entry in service.catalog.entries if entry.part_of is None]
        return JSONResponse({"object": "list", "data": listed})

    async def model(request: Request) -> Response:
        return JSONResponse(_model(service.find(request.path_params["name"])))

    routes = [
        Route("/v1/models", models),
        Route("/v1/models/{name:path}", model),
        Route("/v1/chat/completions", _Completions(service, stopping), methods=["POST"]),
    ]
    handlers = {Refusal: _refuse, HTTPException: _refuse, ClientDisconnect: _refuse}
    return Starlette(routes=routes, middleware=[Middleware(Guard, key, host_names)], exception_handlers=handlers)


class _Completions:
    def __init__(self, service: Service, stopping: asyncio.Event) -> None:
        self._service, self._stopping = service, stopping
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._open >= MOST_REQUESTS:
            raise Refusal(429, "queue_full", f"{MOST_REQUESTS} requests are waiting already. Try again later.")
        self._open += 1
        try:
            http = Request(scope, receive)
            request = read_request(await limited_body(http))
            entry = self._service.entry_for(request)
            answer = self._service.answer(request, entry, request.user or http.headers.get("user-agent", ""))
            await Completion(request, entry.name, answer).send(scope, receive, send, self._stopping)
        finally:
            self._open -= 1


def _model(entry: Entry) -> dict[str, Any]:
    description = entry.steps[0].description
    return {"id": entry.name, "object": "model", "created": 0, "owned_by": "lessy", "description": description}


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error.response()
    status = error.status_code if isinstance(error, HTTPException) else 400
    return Refusal(status, "unknown_route", "Lessy has GET /v1/models and POST /v1/chat/completions.").response()
