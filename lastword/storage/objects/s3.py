"""The object store on S3, or a server that speaks its API. Credentials are boto3's own."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

import boto3
import urllib3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable
from lastword.storage.objects.reader import RangeReader
from lastword.storage.objects.store import PURGE_ROUNDS, Missing, checked_folder, checked_key

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import CompletedPartTypeDef, ObjectIdentifierTypeDef

PART_BYTES = 8 * 1024**2  # S3 takes 10,000 parts, so an object may reach 78 GiB.
READ_BYTES = 1024**2
DELETE_BATCH = 250  # S3 allows 1,000, but the answer has to start within the read timeout.
GONE = {"404", "NoSuchKey", "NoSuchUpload"}
FULL = {"QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded"}

CONFIG = Config(
    # Callers do the waiting. The one retry is for a pooled connection that has gone stale.
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=64,
    signature_version="s3v4",  # Presigned URLs would otherwise get version 2, which AWS retired.
    # Not every server knows the trailing checksums. The signature covers the body instead.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class S3Store:
    def __init__(self, bucket: str, prefix: str, endpoint_url: str | None) -> None:
        self.bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._endpoint_url = endpoint_url

    @cached_property
    def client(self) -> S3Client:
        session = boto3.Session()
        # A client made without credentials would never look for them again.
        if session.get_credentials() is None:
            raise NoCredentialsError
        try:
            return session.client("s3", endpoint_url=self._endpoint_url, config=CONFIG)
        except ValueError:
            raise self._unavailable("LASTWORD_S3_ENDPOINT_URL is not an http(s) URL") from None

    def create(self) -> None:
        """Servers differ in how they say that it exists. `check` finds out if it is another's."""
        with self.outages():
            errors = self.client.exceptions
            with suppress(errors.BucketAlreadyOwnedByYou, errors.BucketAlreadyExists):
                self.client.create_bucket(Bucket=self.bucket)

    def prepare(self) -> None:
        self.check()
        # Better to refuse now than to take audio that could never be deleted.
        self.purge("set-up/")

    def check(self) -> None:
        with self.outages():
            self.client.list_objects_v2(Bucket=self.bucket, Prefix=self._prefix, MaxKeys=1)

    def put(self, key: str, data: bytes) -> None:
        with self.outages():
            self.client.put_object(Bucket=self.bucket, Key=self._name(key), Body=data)

    def writer(self, key: str) -> S3Writer:
        return S3Writer(self, key, self._name(key))

    def get(self, key: str) -> bytes:
        with self.outages(missing=key):
            return self.client.get_object(Bucket=self.bucket, Key=self._name(key))["Body"].read()

    def open(self, key: str) -> BinaryIO:
        name = self._name(key)
        with self.outages(missing=key):
            head = self.client.head_object(Bucket=self.bucket, Key=name)

        def read_range(start: int, length: int) -> bytes:
            with self.outages(missing=key):
                return self.client.get_object(
                    Bucket=self.bucket,
                    Key=name,
                    Range=f"bytes={start}-{start + length - 1}",
                    IfMatch=head["ETag"],  # Never half of one version and half of the next.
                )["Body"].read()

        return io.BufferedReader(RangeReader(head["ContentLength"], read_range), READ_BYTES)

    def presign(self, key: str, valid_s: int) -> str:
        """An address at which anyone can read the object, until it is deleted or the time is up."""
        where = {"Bucket": self.bucket, "Key": self._name(key)}
        with self.outages():
            return self.client.generate_presigned_url("get_object", where, valid_s)

    def keys(self, prefix: str) -> list[str]:
        with self.outages():
            names = self._names(self._prefix + prefix)
        return sorted(name.removeprefix(self._prefix) for name in names)

    def folders(self) -> list[str]:
        with self.outages():
            names = [name for name, _ in self._uploads(self._prefix)]
            try:
                names += self._top_folders("list_object_versions")
            except ClientError as error:
                _unless_unversioned(error)
                names += self._top_folders("list_objects_v2")
        keys = (name.removeprefix(self._prefix) for name in names)
        return sorted({key.partition("/")[0] for key in keys if "/" in key})

    def delete(self, key: str) -> None:
        name = self._name(key)
        with self.outages():
            self._delete([version for version in self._versions(name) if version["Key"] == name])

    def purge(self, prefix: str) -> None:
        prefix = self._prefix + checked_folder(prefix)
        with self.outages():
            for _ in range(PURGE_ROUNDS):
                # Uploads first: one that completes in between then shows up as a version.
                uploads, versions = self._uploads(prefix), self._versions(prefix)
                if not uploads and not versions:
                    return
                for name, upload_id in uploads:
                    self.abort_upload(name, upload_id)
                self._delete(versions)
        raise self._unavailable("deleted objects are still listed")

    def abort_upload(self, name: str, upload_id: str) -> None:
        with suppress(Missing), self.outages(missing=name):
            self.client.abort_multipart_upload(Bucket=self.bucket, Key=name, UploadId=upload_id)

    @contextmanager
    def outages(self, missing: str | None = None) -> Iterator[None]:
        """Turns boto3's errors into Unavailable, or into Missing where a key is named."""
        try:
            yield
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code", "")
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
            if missing and code in GONE:
                if code == "404":  # A bare 404 is also what a missing bucket or a proxy gives.
                    self.check()
                raise Missing(missing) from None
            if code in FULL or status == 507:
                raise Unavailable(
                    Service.DISK_SPACE, f"The bucket {self.bucket} is full."
                ) from error
            raise self._unavailable(f"{error.operation_name} was answered {code}") from error
        except (BotoCoreError, urllib3.exceptions.HTTPError) as error:
            raise self._unavailable(" ".join(str(error).split())) from error

    def _name(self, key: str) -> str:
        return self._prefix + checked_key(key)

    def _names(self, prefix: str) -> list[str]:
        paginator = self.client.get_paginator("list_objects_v2")
        pages = paginator.paginate(Bucket=self.bucket, Prefix=prefix)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def _top_folders(self, listing: Any) -> list[str]:
        paginator = self.client.get_paginator(listing)
        pages = paginator.paginate(Bucket=self.bucket, Prefix=self._prefix, Delimiter="/")

        def holds_anything(folder: str) -> bool:
            """SeaweedFS has real folders, and lists one for a while after it has been emptied."""
            first = getattr(self.client, listing)(Bucket=self.bucket, Prefix=folder, MaxKeys=1)
            return any(map(first.get, ("Contents", "Versions", "DeleteMarkers", "IsTruncated")))

        listed = (item["Prefix"] for page in pages for item in page.get("CommonPrefixes", []))
        return list(filter(holds_anything, listed))

    def _uploads(self, prefix: str) -> list[tuple[str, str]]:
        paginator = self.client.get_paginator("list_multipart_uploads")
        pages = paginator.paginate(Bucket=self.bucket, Prefix=prefix)
        return [(each["Key"], each["UploadId"]) for p in pages for each in p.get("Uploads", [])]

    def _versions(self, prefix: str) -> list[ObjectIdentifierTypeDef]:
        paginator = self.client.get_paginator("list_object_versions")
        try:
            return [
                {"Key": version["Key"], "VersionId": version["VersionId"]}
                for page in paginator.paginate(Bucket=self.bucket, Prefix=prefix)
                for version in (*page.get("Versions", []), *page.get("DeleteMarkers", []))
            ]
        except ClientError as error:
            _unless_unversioned(error)
            return [{"Key": name} for name in self._names(prefix)]

    def _delete(self, versions: list[ObjectIdentifierTypeDef]) -> None:
        refusals: list[str] = []
        for start in range(0, len(versions), DELETE_BATCH):
            batch = versions[start : start + DELETE_BATCH]
            answer = self.client.delete_objects(
                Bucket=self.bucket, Delete={"Objects": batch, "Quiet": True}
            )
            # The request as a whole succeeds even when every key in it was refused.
            codes = (error["Code"] for error in answer.get("Errors", []))
            refusals += [code for code in codes if code not in ("NoSuchKey", "NoSuchVersion")]
        if refusals:
            raise self._unavailable(f"{len(refusals)} deletions were answered {refusals[0]}")

    def _unavailable(self, reason: str) -> Unavailable:
        message = f"The bucket {self.bucket} cannot be used: {reason.rstrip('.')}."
        return Unavailable(Service.OBJECT_STORE, message)


def _unless_unversioned(error: ClientError) -> None:
    """Raises it, unless it only says that this server keeps no versions."""
    if error.response.get("Error", {}).get("Code") != "NotImplemented":
        raise error


class S3Writer:
    """A multipart upload, opened at once so that a purge can end it."""

    def __init__(self, store: S3Store, key: str, name: str) -> None:
        self._store = store
        self._key = key
        self._name = name
        self._unsent = bytearray()
        self._parts: list[CompletedPartTypeDef] = []
        self._committed = False
        with store.outages():
            upload = store.client.create_multipart_upload(Bucket=store.bucket, Key=name)
        self._upload_id = upload["UploadId"]

    def write(self, data: bytes) -> None:
        self._unsent += data
        while len(self._unsent) >= PART_BYTES:
            self._send_part()

    def commit(self) -> None:
        if self._unsent or not self._parts:
            self._send_part()
        with self._store.outages(missing=self._key):
            self._store.client.complete_multipart_upload(
                Bucket=self._store.bucket,
                Key=self._name,
                UploadId=self._upload_id,
                MultipartUpload={"Parts": self._parts},
            )
        self._committed = True

    def abort(self) -> None:
        if not self._committed:
            with suppress(Unavailable):
                self._store.abort_upload(self._name, self._upload_id)

    def _send_part(self) -> None:
        number = len(self._parts) + 1
        with self._store.outages(missing=self._key):
            part = self._store.client.upload_part(
                Bucket=self._store.bucket,
                Key=self._name,
                UploadId=self._upload_id,
                PartNumber=number,
                Body=bytes(self._unsent[:PART_BYTES]),
            )
        self._parts.append({"PartNumber": number, "ETag": part["ETag"]})
        del self._unsent[:PART_BYTES]
