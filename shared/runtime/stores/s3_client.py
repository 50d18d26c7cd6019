"""Making an S3 client that looks for credentials only where the operator has put them."""

import logging
from typing import Any

import boto3
import botocore.session
from botocore.config import Config

from hirsel.shared.runtime.settings import StoresSettings

CONNECT_SECONDS = 5

_FROM_METADATA = ("iam-role", "container-role")


def s3_client(endpoint: str | None, region: str | None, settings: StoresSettings) -> Any:
    """A client, or None if there are no credentials. Without Hirsel's keys, reads AWS's variables and files."""
    logging.getLogger("botocore").setLevel(logging.ERROR)  # at its lower levels it logs signed headers
    core = botocore.session.Session()
    core.set_config_variable("defaults_mode", "legacy")  # `auto` asks the metadata address for the region
    if settings.s3_access_key and settings.s3_secret_key:
        core.set_credentials(settings.s3_access_key, settings.s3_secret_key)
    elif settings.s3_access_key or settings.s3_secret_key:
        return None
    elif not settings.s3_instance_role:
        if _profiles_ask_metadata(core):
            return None
        for source in _FROM_METADATA:
            core.get_component("credential_provider").remove(source)
    if core.get_credentials() is None:
        return None
    config = Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=settings.store_timeout,
        retries={"mode": "standard", "total_max_attempts": 2},
        max_pool_connections=32,
        proxies={},  # ignore any proxy meant for crawling
        s3={"addressing_style": "path" if endpoint else "auto"},
        # Many non-AWS servers lack the newer checksums, and we read everything back anyway.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session(botocore_session=core).client(
        "s3",
        endpoint_url=endpoint,
        region_name=region or core.get_config_variable("region") or "us-east-1",
        verify=str(settings.store_ca) if settings.store_ca else None,
        config=config,
    )


def _profiles_ask_metadata(core: Any) -> bool:
    """Whether the chosen profile, or one that it builds on, takes its role from the machine."""
    profiles, name, seen = core.full_config["profiles"], core.profile or "default", set()
    while name in profiles and name not in seen:
        if profiles[name].get("credential_source", "Environment").lower() != "environment":
            return True
        seen.add(name)
        name = profiles[name].get("source_profile")
    return False
