"""Half of the work is in the event loop, and half in a sync endpoint in the thread pool."""

from typing import Annotated

import work
from fastapi import Depends, FastAPI, Request
from fastapi.responses import PlainTextResponse

import inprof.asgi

app = FastAPI()
app.add_middleware(inprof.asgi.Middleware)


async def in_loop(request: Request):
    return work.half(request.url.path.split("/")[1])


def view(first: Annotated[str, Depends(in_loop)], id: int):
    return PlainTextResponse(first + work.half(first.split()[0]))


for name in work.MARKS:
    app.get(f"/{name}/{{id}}")(view)
