"""Finding a bucket's endpoint and credentials where the provider's own tools do."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from importlib import import_module
from typing import Any

from ...domain.errors import ConfigurationError

VARIABLE_PREFIXES = ("AWS_", "GOOGLE_", "AZURE_", "AZURITE_")

CREDENTIALS_REMEDY = {
    "s3": "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role.",
    "gs": "Set GOOGLE_APPLICATION_CREDENTIALS to a service account's key file, or give this machine an account.",
    "az": "Set AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY, or give "
    "this machine an identity.",
}

_AZURE_SOURCES = {
    # obstore's name: the key in a connection string, then obstore's variables and the Azure CLI's.
    "account_name": ("accountname", "AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"),
    "account_key": ("accountkey", "AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_ACCESS_KEY", "AZURE_STORAGE_KEY"),
    "sas_key": ("sharedaccesssignature", "AZURE_STORAGE_SAS_KEY", "AZURE_STORAGE_SAS_TOKEN"),
    "endpoint": ("blobendpoint", "AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT", "AZURE_STORAGE_SERVICE_ENDPOINT"),
}
_CREDENTIALS_LIFE = timedelta(minutes=9)
"""botocore renews temporary credentials that have under ten minutes left, so any that it gives last this long."""


@dataclass(frozen=True)
class Access:
    config: dict[str, str] = field(repr=False)
    """In obstore's names. It reads the rest from the environment by itself."""
    aws_credentials: Any = field(default=None, repr=False)
    """botocore's, when they do not simply stand in the environment."""

    def fresh_aws_keys(self) -> dict[str, Any]:
        keys = self.aws_credentials.get_frozen_credentials()
        return {
            "access_key_id": keys.access_key,
            "secret_access_key": keys.secret_key,
            "token": keys.token,
            "expires_at": datetime.now(timezone.utc) + _CREDENTIALS_LIFE,
        }


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise ConfigurationError(
            "a bucket needs the 'buckets' extra. Install the packages 'obstore', 'botocore' and 'google-auth' "
            "beside this one."
        ) from None


def variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


def is_on(name: str) -> bool:
    return variable(name).lower() in ("1", "true", "yes", "on")


def access_to(scheme: str) -> Access:
    if scheme == "s3":
        return _aws_access()
    if scheme == "az":
        return _azure_access()
    return Access(_given(base_url=variable("GOOGLE_BASE_URL")))


def _aws_access() -> Access:
    endpoint = variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    region = variable("AWS_REGION", "AWS_DEFAULT_REGION")
    has_profiles = os.path.exists(os.path.expanduser(variable("AWS_CONFIG_FILE") or "~/.aws/config"))
    # botocore knows every source of credentials, but importing it takes longer than a small run.
    if is_on("AWS_SKIP_SIGNATURE") or (variable("AWS_ACCESS_KEY_ID") and not has_profiles):
        return Access(_aws_config(endpoint, region))
    session, failures = library("botocore.session").Session(), library("botocore.exceptions")
    try:
        profile, credentials = session.get_scoped_config(), session.get_credentials()
        if credentials is None:
            raise ConfigurationError(f"there are no credentials for S3. {CREDENTIALS_REMEDY['s3']}")
        credentials.get_frozen_credentials()
    except (failures.BotoCoreError, failures.ClientError) as error:
        raise ConfigurationError(
            f"cannot get credentials for S3: {str(error).rstrip('.')}. Correct AWS_PROFILE, or sign in again."
        ) from None
    service = session.full_config.get("services", {}).get(profile.get("services"), {}).get("s3", {})
    endpoint = endpoint or service.get("endpoint_url") or profile.get("endpoint_url")
    return Access(_aws_config(endpoint, region or profile.get("region")), credentials)


def _aws_config(endpoint: str | None, region: str | None) -> dict[str, str]:
    # Not every compatible service can delete in bulk, and we delete one key at a time.
    return _given(endpoint=endpoint, region=region, disable_bulk_delete="true")


def _azure_access() -> Access:
    pairs = (part.partition("=") for part in variable("AZURE_STORAGE_CONNECTION_STRING").split(";"))
    connection = {key.strip().lower(): value.strip() for key, _, value in pairs}
    config = _given(**{name: connection.get(key) or variable(*more) for name, (key, *more) in _AZURE_SOURCES.items()})
    if "account_name" not in config and "endpoint" in config:
        config["account_name"] = config["endpoint"].partition("//")[2].partition(".")[0]
    if "account_name" not in config and not is_on("AZURE_STORAGE_USE_EMULATOR"):
        raise ConfigurationError(f"no storage account is named for Azure. {CREDENTIALS_REMEDY['az']}")
    if "endpoint" not in config and (suffix := connection.get("endpointsuffix")):
        config["endpoint"] = f"https://{config.get('account_name')}.blob.{suffix}"
    return Access(config)


def _given(**values: str | None) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}
