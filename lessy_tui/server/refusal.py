"""An error for the caller, in the shape that OpenAI's clients read."""

from typing import Any

from starlette.responses import JSONResponse

from lessy_tui.text import well_formed

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": well_formed(str(self)), "type": kind, "param": None, "code": self.code}}

    def response(self) -> JSONResponse:
        headers = {}
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        elif self.status == 429:
            headers["Retry-After"] = "5"
        elif self.status >= 500:
            headers["X-Should-Retry"] = "false"  # OpenAI's clients would run the turn's tools twice more.
        return JSONResponse(self.body(), self.status, headers)
