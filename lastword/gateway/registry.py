"""Our Avro schemas, read-only, as a Schema Registry serves them, so that any tool decodes a topic.

They are the same for every installation and hold nothing of a meeting, so nobody is asked to sign
in. A topic holds several kinds of record, so a subject is a record's name and not a topic's.
"""

import json
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from lastword.schemas.codec import registered

PATH = "/schema-registry"

app = FastAPI(openapi_url=None)


class NotFound(HTTPException):
    def __init__(self, what: str, code: int) -> None:
        super().__init__(404, f"{what} not found")
        self.code = code


@app.exception_handler(HTTPException)
async def refusal(_: Request, error: HTTPException) -> JSONResponse:
    code = error.code if isinstance(error, NotFound) else error.status_code
    return JSONResponse({"error_code": code, "message": error.detail}, error.status_code)


@app.get("/schemas/types")
async def types() -> list[str]:
    return ["AVRO"]


@app.get("/schemas/ids/{schema_id:int}")
async def schema(schema_id: int) -> dict[str, Any]:
    if schema_id not in registered():
        raise NotFound("Schema", 40403)
    return {"schemaType": "AVRO", "schema": json.dumps(registered()[schema_id])}


@app.get("/subjects")
async def subjects() -> list[str]:
    return sorted({schema["name"] for schema in registered().values()})


@app.get("/subjects/{subject}/versions")
async def versions(subject: str) -> list[int]:
    return list(_ids_by_version(subject))


@app.get("/subjects/{subject}/versions/{version}")
async def subject_version(subject: str, version: str) -> dict[str, Any]:
    ids = _ids_by_version(subject)
    number = ({str(n): n for n in ids} | {"latest": len(ids), "-1": len(ids)}).get(version)
    if number is None:
        raise NotFound("Version", 40402)
    return {"subject": subject, "version": number, "id": ids[number]} | await schema(ids[number])


@app.get("/config")
@app.get("/config/{subject}")
async def compatibility() -> dict[str, str]:
    return {"compatibilityLevel": "BACKWARD_TRANSITIVE"}


@app.get("/mode")
@app.get("/mode/{subject}")
async def mode() -> dict[str, str]:
    return {"mode": "READONLY"}


def _ids_by_version(subject: str) -> dict[int, int]:
    ids = [schema_id for schema_id, schema in registered().items() if schema["name"] == subject]
    if not ids:
        raise NotFound("Subject", 40401)
    return dict(enumerate(ids, 1))
