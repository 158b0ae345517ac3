"""The object store, which holds all audio: a folder by default, S3 when configured."""

from lastword.schemas.settings import Settings
from lastword.storage.objects.folder import FolderStore
from lastword.storage.objects.store import Missing, ObjectStore, Writer

__all__ = ["Missing", "ObjectStore", "Writer", "open_store"]


def open_store(settings: Settings) -> ObjectStore:
    """The configured store. Nothing is created or contacted until it is used."""
    if settings.s3_bucket:
        from lastword.storage.objects.s3 import S3Store  # boto3 is slow to import.

        return S3Store(settings.s3_bucket, settings.s3_prefix, settings.s3_endpoint_url)
    return FolderStore(settings.audio_dir)
