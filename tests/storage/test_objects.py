"""One suite for both object stores, then the faults that are particular to each."""

import errno
import io
import os
import random
import socket
import stat
import tracemalloc
import uuid
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import av
import httpx
import pytest
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import ResponseStreamingError
from botocore.response import StreamingBody

from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable
from lastword.storage.objects import Missing, open_store, s3
from lastword.storage.objects.folder import MARK, FolderStore
from tests.s3_server import WEED, s3_server, use_test_account, wait_for_writes

MIB = 1024**2
CALLS = {
    "check": lambda store: store.check(),
    "put": lambda store: store.put("m/0/1", b"audio"),
    "writer": lambda store: store.writer("m/upload"),
    "get": lambda store: store.get("m/0/0"),
    "open": lambda store: store.open("m/0/0"),
    "keys": lambda store: store.keys("m/"),
    "delete": lambda store: store.delete("m/0/0"),
    "purge": lambda store: store.purge("m/"),
}
WRITES = {"put", "writer"}


@pytest.fixture(scope="module")
def s3_url(s3_url):
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_test_account(monkeypatch)
        wait_for_writes(s3_url)
    return s3_url


@pytest.fixture(scope="module")
def moto_url(s3_url, tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("moto")) if WEED else nullcontext(s3_url) as url:
        yield url


@pytest.fixture(autouse=True)
def impatient_account(monkeypatch):
    use_test_account(monkeypatch)
    # Without the retry and its pause, a fault shows at once.
    monkeypatch.setattr(s3, "CONFIG", s3.CONFIG.merge(Config(retries={"total_max_attempts": 1})))


@pytest.fixture
def folder(tmp_path):
    store = open_store(Settings(data_dir=tmp_path / "data"))
    store.prepare()
    return store


def corner_of(name, s3_url):
    """Tests share a bucket, since SeaweedFS sets aside several files for each."""
    store = open_store(Settings(s3_bucket=name, s3_prefix=uuid.uuid4().hex, s3_endpoint_url=s3_url))
    store.create()
    store.prepare()
    return store


@pytest.fixture
def plain_bucket(s3_url):
    return corner_of("plain", s3_url)


@pytest.fixture
def bucket(s3_url):
    store = corner_of("versioned", s3_url)
    set_versioning(store, "Enabled")
    return store


@pytest.fixture
def moto_bucket(moto_url):
    """For where SeaweedFS departs from S3: it has real folders, and a write makes its bucket."""
    return corner_of("plain", moto_url)


def set_versioning(store, status):
    store.client.put_bucket_versioning(
        Bucket=store.bucket, VersioningConfiguration={"Status": status}
    )


@pytest.fixture(params=["folder", "bucket", "plain_bucket"])
def store(request):
    return request.getfixturevalue(request.param)


def traces(store):
    """Everything that is really there, seen without the store's help."""
    if isinstance(store, FolderStore):
        return [path for path in store.root.rglob("*") if path.name != MARK]
    corner = {"Bucket": store.bucket, "Prefix": store._prefix}
    listing = store.client.list_object_versions(**corner)
    listing |= store.client.list_multipart_uploads(**corner)
    kinds = ("Versions", "DeleteMarkers", "Uploads")
    return [item["Key"] for kind in kinds for item in listing.get(kind, [])]


def take_away(store):
    if isinstance(store, FolderStore):
        store.root.rename(store.root.with_name("elsewhere"))
    else:
        store.bucket = "no-such-bucket"


def answer(bucket, operation, status, body):
    """Makes one kind of request get a fixed answer."""
    response = AWSResponse("", status, {}, None)
    body |= {"ResponseMetadata": {"HTTPStatusCode": status}}
    bucket.client.meta.events.register(f"before-call.s3.{operation}", lambda **_: (response, body))


def unavailable(call, *arguments):
    with pytest.raises(Unavailable) as caught:
        call(*arguments)
    assert "\n" not in str(caught.value)
    return caught.value.service


def test_the_last_put_is_what_is_read(store):
    for data in (b"first", b"", b"last"):
        store.put("m/0/0", data)
        assert store.get("m/0/0") == data
        with store.open("m/0/0") as file:
            assert file.read() == data


def test_an_absent_object_is_missing_and_fine_to_delete(store):
    store.put("m/0/0", b"audio")
    for key in ("m/0/1", "other/0/0"):
        for read in (store.get, store.open):
            with pytest.raises(Missing):
                read(key)
        store.delete(key)
    store.purge("other/")
    assert store.keys("other/") == []
    assert store.keys("") == ["m/0/0"]


def test_keys_match_a_prefix_in_order(store):
    for key in ("m/1/0", "m/0/10", "m/0/2", "m/0/11", "m/upload", "m2/0/0"):
        store.put(key, b"audio")
    assert store.keys("m/") == ["m/0/10", "m/0/11", "m/0/2", "m/1/0", "m/upload"]
    assert store.keys("m/0/1") == ["m/0/10", "m/0/11"]


@pytest.mark.parametrize("size", [0, 10, s3.PART_BYTES, s3.PART_BYTES + 10])
def test_a_written_object_appears_whole_at_commit(store, size):
    data = random.Random(size).randbytes(size)
    writer = store.writer("m/upload")
    for start in range(0, size, 3_000_001):
        writer.write(data[start : start + 3_000_001])
    assert store.keys("m/") == []
    with pytest.raises(Missing):
        store.get("m/upload")
    writer.commit()
    writer.abort()
    assert store.get("m/upload") == data


def test_an_aborted_write_leaves_nothing(store):
    writer = store.writer("m/upload")
    writer.write(b"audio")
    writer.abort()
    writer.abort()
    assert traces(store) == []


def test_writing_takes_constant_memory(store):
    if not isinstance(store, FolderStore):  # To spare the server.
        answer(store, "UploadPart", 200, {"ETag": "etag"})
    writer = store.writer("m/upload")
    tracemalloc.start()
    for _ in range(64):
        writer.write(bytes(MIB))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    writer.abort()
    assert peak_bytes < 32 * MIB


def test_an_open_object_behaves_like_a_file(store):
    rng = random.Random(0)
    data = rng.randbytes(2 * MIB + 7)
    store.put("m/upload", data)
    model = io.BytesIO(data)
    with store.open("m/upload") as file:
        for seek in [(MIB - 3, 0), (5, 1), (-4, 2), (9, 2), (0, 0), (-MIB - 9, 2)]:
            assert file.seek(*seek) == model.seek(*seek)
            assert file.read(100) == model.read(100)
        assert file.read() == model.read()


def test_deleting_removes_every_version_of_that_key_alone(store):
    for key in ("m/0/1", "m/0/1", "m/0/10"):
        store.put(key, b"audio")
    store.delete("m/0/1")
    assert store.keys("m/") == ["m/0/10"]
    store.delete("m/0/10")
    assert traces(store) == []


def test_purging_leaves_no_trace_of_one_meeting_and_spares_the_others(store):
    for key in ("m/0/0", "m/0/0", "m/1/0", "m2/0/0"):
        store.put(key, b"audio")
    with_unfinished_write = store.writer("m/upload")
    with_unfinished_write.write(b"audio")
    store.purge("m/")
    assert store.get("m2/0/0") == b"audio"
    store.delete("m2/0/0")
    assert traces(store) == []
    with_unfinished_write.abort()


def test_folders_are_those_that_hold_anything_and_go_with_it(store):
    store.put("a/0/0", b"audio")
    store.put("b/0/0", b"audio")
    unfinished = store.writer("c/upload")
    assert store.folders() == ["a", "b", "c"]
    store.purge("a/")
    store.purge("c/")
    assert store.folders() == ["b"]
    unfinished.abort()


def test_a_write_in_flight_cannot_bring_purged_audio_back(store):
    writer = store.writer("m/upload")
    writer.write(b"audio")
    store.purge("m/")
    if not (WEED or isinstance(store, FolderStore)):  # What S3 answers. moto crashes instead.
        answer(store, "UploadPart", 404, {"Error": {"Code": "NoSuchUpload"}})
    with pytest.raises(Missing):
        writer.commit()
    writer.abort()
    assert traces(store) == []


def test_keys_and_prefixes_cannot_reach_beyond_their_meeting(store):
    for key in ("", "/m", "m/", "m//0", "../m", "m/../n", f"{MARK}/0"):
        with pytest.raises(ValueError, match="not an object key"):
            store.put(key, b"audio")
    for prefix in ("", "/", "m", "../", "./"):
        with pytest.raises(ValueError, match=r"slash|not an object key"):
            store.purge(prefix)


@pytest.mark.parametrize("store", ["folder", "moto_bucket"], indirect=True)
def test_a_folder_is_not_an_object(store):
    store.put("m/0/0", b"audio")
    for read in (store.get, store.open):
        with pytest.raises(Missing):
            read("m/0")
    store.delete("m/0")
    assert store.keys("") == ["m/0/0"]


@pytest.mark.parametrize("store", ["folder", "moto_bucket"], indirect=True)
def test_a_store_that_is_gone_takes_no_write(store):
    take_away(store)
    for name in WRITES:
        assert unavailable(CALLS[name], store) == Service.OBJECT_STORE


def test_a_store_that_is_gone_is_an_outage_and_not_an_empty_store(store):
    store.put("m/0/0", b"audio")
    writer = store.writer("m/upload")
    take_away(store)
    for name in CALLS.keys() - WRITES:
        assert unavailable(CALLS[name], store) == Service.OBJECT_STORE
    assert unavailable(writer.commit) == Service.OBJECT_STORE
    writer.abort()


def test_ffmpeg_reads_an_object_and_never_takes_an_outage_for_its_end(store, monkeypatch):
    recording = io.BytesIO()
    with wave.open(recording, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(4 * MIB))
    store.put("m/upload", recording.getvalue())
    with store.open("m/upload") as file, av.open(file) as container:
        assert sum(packet.size for packet in container.demux()) == 4 * MIB
    with store.open("m/upload") as file, av.open(file) as container:
        take_away(store)
        monkeypatch.setattr(os, "pread", failing(errno.EIO))
        assert unavailable(list, container.demux()) == Service.OBJECT_STORE


# The folder.


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


def test_an_unmounted_folder_is_an_outage_and_is_not_written_to(folder):
    take_away(folder)
    folder.root.mkdir()
    for call in CALLS.values():
        assert unavailable(call, folder) == Service.OBJECT_STORE
    assert list(folder.root.iterdir()) == []


def test_opening_the_store_does_not_create_its_folder(tmp_path):
    store = open_store(Settings(data_dir=tmp_path))
    assert unavailable(store.put, "m/0/0", b"audio") == Service.OBJECT_STORE
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_listed_is_not_empty(folder, monkeypatch):
    folder.put("m/0/0", b"audio")
    monkeypatch.setattr(os, "scandir", failing(errno.EACCES))
    assert unavailable(folder.keys, "m/") == unavailable(folder.purge, "m/") == Service.OBJECT_STORE


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
@pytest.mark.parametrize("call", ["mkdir", "open", "fsync"])
def test_a_full_disk_is_named_and_leaves_nothing(folder, monkeypatch, call, code):
    with monkeypatch.context() as full:
        full.setattr(os, call, failing(code))
        assert unavailable(folder.put, "m/0/0", b"audio") == Service.DISK_SPACE
    assert traces(folder) == []


def test_an_object_shows_only_once_it_and_the_way_to_its_folder_are_synced(folder, monkeypatch):
    def syncs(key):
        """What was synced, and whether the object showed by then."""
        path, seen = folder.root / key, {}
        monkeypatch.setattr(
            os, "fsync", lambda fd: seen.update({os.fstat(fd).st_ino: path.exists()})
        )
        folder.put(key, b"audio")
        names = {it.stat().st_ino: it for it in [path, *path.parents]}
        return {names[inode].relative_to(folder.root).as_posix(): it for inode, it in seen.items()}

    unfinished = folder.writer("m/0/2")  # It has made the folders, and synced nothing.
    assert syncs("m/0/0") == {"m/0/0": False, "m": False, ".": False, "m/0": True}
    assert syncs("m/0/1") == {"m/0/1": False, "m/0": True}
    unfinished.abort()


def test_audio_is_private_to_the_user(folder):
    folder.put("m/0/0", b"audio")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [folder.root, *traces(folder)]}
    assert modes == {0o700, 0o600}


def test_a_purged_writer_stops_filling_the_disk(folder):
    writer = folder.writer("m/upload")
    folder.purge("m/")
    with pytest.raises(Missing):
        writer.write(b"audio")
    writer.abort()


def test_a_file_that_shrinks_does_not_end_early(folder):
    folder.put("m/upload", b"audio")
    with closing(folder.open("m/upload")) as file:
        os.truncate(folder.root / "m/upload", 2)
        assert unavailable(file.read) == Service.OBJECT_STORE


def test_a_chunk_that_lands_during_a_purge_is_purged_too(folder, monkeypatch):
    folder.put("m/0/0", b"audio")
    unlink = Path.unlink

    def unlink_as_a_chunk_lands(path, missing_ok):
        monkeypatch.setattr(Path, "unlink", unlink)
        unlink(path)
        folder.put("m/1/0", b"audio")

    monkeypatch.setattr(Path, "unlink", unlink_as_a_chunk_lands)
    folder.purge("m/")
    assert traces(folder) == []


def test_racing_puts_deletes_and_purges_leave_nothing(folder):
    def put_and_delete(worker):
        for seq in range(40):
            folder.put(f"m/{seq % 2}/{worker}", b"audio")
            folder.delete(f"m/{seq % 2}/{worker}")

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(put_and_delete, worker) for worker in range(3)]
        for _ in range(40):
            with suppress(Unavailable):  # It may never see the folder empty, and says so.
                folder.purge("m/")
    assert [worker.exception() for worker in workers] == [None] * 3
    assert traces(folder) == []


# S3.


def test_every_page_of_a_listing_counts(bucket, monkeypatch):
    keys = [f"m/0/{seq:02}" for seq in range(13)]
    for key in keys:
        bucket.put(key, b"audio")
    bucket.client.delete_object(Bucket=bucket.bucket, Key=bucket._name("m/0/12"))  # A marker.
    monkeypatch.setattr(s3, "DELETE_BATCH", 3)
    for listing in ("ListObjectsV2", "ListObjectVersions"):
        bucket.client.meta.events.register(
            f"provide-client-params.s3.{listing}", lambda params, **_: params.update(MaxKeys=2)
        )
    assert bucket.keys("m/") == keys[:12]
    bucket.purge("m/")
    assert traces(bucket) == []


def test_objects_stay_under_the_configured_prefix(bucket):
    bucket.put("m/0/0", b"audio")
    assert traces(bucket) == [f"{bucket._prefix}m/0/0"]


def test_every_page_of_unfinished_uploads_counts(bucket):
    for meeting in ("a", "a", "a", "a", "a", "b", "c"):
        bucket.writer(f"{meeting}/upload")
    bucket.client.meta.events.register(
        "provide-client-params.s3.ListMultipartUploads",
        lambda params, **_: params.update(MaxUploads=2),
    )
    assert bucket.folders() == ["a", "b", "c"]
    bucket.purge("a/")
    assert bucket.folders() == ["b", "c"]


def test_a_meeting_with_only_a_hidden_version_is_found_and_purged(bucket):
    bucket.put("m/0/0", b"audio")
    bucket.client.delete_object(Bucket=bucket.bucket, Key=bucket._name("m/0/0"))
    assert (bucket.keys(""), bucket.folders()) == ([], ["m"])
    bucket.purge("m/")
    assert traces(bucket) == []


def test_versions_from_before_during_and_after_versioning_are_all_purged(s3_url):
    store = corner_of("switched", s3_url)
    store.put("m/0/0", b"before")
    for status in ("Enabled", "Suspended"):
        set_versioning(store, status)
        store.put("m/0/0", status.encode())
    store.purge("m/")
    assert traces(store) == []


def test_a_presigned_address_reads_one_object_until_it_is_deleted(bucket):
    bucket.put("m/whole", b"audio")
    url = bucket.presign("m/whole", 60)
    assert "X-Amz-Expires=60&" in url
    assert httpx.get(url).content == b"audio"
    bucket.purge("m/")
    assert httpx.get(url).status_code == 404


@pytest.mark.skipif(not WEED, reason="moto checks no password, and `weed` is not on PATH")
def test_the_compose_files_server_wants_its_password(plain_bucket, s3_url, monkeypatch):
    plain_bucket.put("m/0/0", b"audio")
    assert httpx.get(plain_bucket.presign("m/0/0", 60).partition("?")[0]).status_code == 403
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(Unavailable, match="SignatureDoesNotMatch"):
        open_store(Settings(s3_bucket="plain", s3_endpoint_url=s3_url)).check()


def test_a_key_refused_inside_a_batch_fails_the_deletion(bucket):
    bucket.put("m/0/0", b"audio")
    answer(bucket, "DeleteObjects", 200, {"Errors": [{"Key": "m/0/0", "Code": "AccessDenied"}]})
    for call in (CALLS["delete"], CALLS["purge"]):
        with pytest.raises(Unavailable, match="AccessDenied"):
            call(bucket)


def test_a_purge_trusts_only_an_empty_listing(bucket):
    bucket.put("m/0/0", b"audio")
    answer(bucket, "DeleteObjects", 200, {})
    with pytest.raises(Unavailable, match="still listed"):
        bucket.purge("m/")


def test_a_server_without_versions_is_purged_too(plain_bucket):
    plain_bucket.put("m/0/0", b"audio")
    answer(plain_bucket, "ListObjectVersions", 501, {"Error": {"Code": "NotImplemented"}})
    assert plain_bucket.folders() == ["m"]
    plain_bucket.purge("m/")
    assert (plain_bucket.keys(""), plain_bucket.folders()) == ([], [])


def test_set_up_refuses_a_bucket_that_could_not_be_purged(bucket):
    answer(bucket, "ListObjectVersions", 403, {"Error": {"Code": "AccessDenied"}})
    with pytest.raises(Unavailable, match="ListObjectVersions was answered AccessDenied"):
        bucket.prepare()


@pytest.mark.parametrize(
    ("status", "code", "service"),
    [
        (500, "InternalError", Service.OBJECT_STORE),
        (503, "SlowDown", Service.OBJECT_STORE),
        (403, "InvalidAccessKeyId", Service.OBJECT_STORE),
        (404, "404", Service.OBJECT_STORE),
        (403, "QuotaExceeded", Service.DISK_SPACE),
        (507, "507", Service.DISK_SPACE),
    ],
)
def test_a_refusing_server_is_an_outage(bucket, status, code, service):
    answer(bucket, "*", status, {"Error": {"Code": code}})
    assert {unavailable(call, bucket) for call in CALLS.values()} == {service}


def test_a_body_that_breaks_off_is_an_outage(bucket, monkeypatch):
    def break_off(*_):
        raise ResponseStreamingError(error="connection reset")

    bucket.put("m/0/0", b"audio")
    monkeypatch.setattr(StreamingBody, "read", break_off)
    assert unavailable(bucket.get, "m/0/0") == Service.OBJECT_STORE


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_server_is_an_outage(monkeypatch, listening):
    monkeypatch.setattr(s3, "CONFIG", s3.CONFIG.merge(Config(read_timeout=0.05)))
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        url = "http://{}:{}".format(*server.getsockname())
        store = open_store(Settings(s3_bucket="audio", s3_endpoint_url=url))
        assert unavailable(store.get, "m/0/0") == Service.OBJECT_STORE


def test_credentials_that_come_late_end_the_outage(bucket, s3_url, monkeypatch):
    store = open_store(Settings(s3_bucket=bucket.bucket, s3_endpoint_url=s3_url))
    with monkeypatch.context() as before:
        before.delenv("AWS_ACCESS_KEY_ID")
        assert unavailable(store.check) == Service.OBJECT_STORE
    assert store.keys("m/") == []
