"""The pages at `/` and `/docs`, and their files."""

from pathlib import Path

from fastapi import APIRouter, Response

from turntag.errors import NotFoundError

_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE = {
    file.name: (file.read_bytes(), _MEDIA_TYPES[file.suffix])
    for file in Path(__file__).parent.with_name("page").iterdir()
    if file.suffix in _MEDIA_TYPES
}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",
}

router = APIRouter()


@router.get("/", include_in_schema=False)
async def playground() -> Response:
    return await playground_file("index.html")


@router.get("/docs", include_in_schema=False)
async def reference() -> Response:
    return await playground_file("docs.html")


@router.get("/playground/{name}", include_in_schema=False)
async def playground_file(name: str) -> Response:
    if name not in _PAGE:
        raise NotFoundError("The playground has no such file.")
    content, media_type = _PAGE[name]
    return Response(content, headers=_PAGE_HEADERS, media_type=media_type)
