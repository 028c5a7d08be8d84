"""Writing the commented templates that a configuration starts from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lib_layered_config import Config, ConfigError, deploy_config, generate_examples

from ...domain.errors import ConfigurationError, SitemapError
from ..about import NAME
from .loader import VENDOR

_TEMPLATES = Path(__file__).with_name("templates")


def deploy_templates(
    targets: Sequence[str], overrides: Mapping[str, Any], **options: Any
) -> list[tuple[Path, Path | None]]:
    """Each file written, with the backup of what it replaced. `options` are those of `deploy_config`."""
    try:
        results = deploy_config(
            _TEMPLATES / "config.toml",
            vendor=VENDOR,
            app=NAME,
            slug=NAME,
            targets=targets,
            permission_overrides=Config(overrides, {}).get("lib_layered_config.default_permissions"),
            **options,
        )
    except ConfigError as error:
        cause = str(error).splitlines()[0]
        raise ConfigurationError(f"{cause}. Correct that, or give both --dir-mode and --file-mode.") from None
    except OSError as error:
        raise SitemapError(
            f"cannot deploy: {error}. The app and host layers need an administrator; --target user does not."
        ) from None
    files = [each for result in results for each in (result, *result.dot_d_results)]
    return [(each.destination, each.backup_path) for each in files if each.action.name != "SKIPPED"]


def write_examples(destination: Path, *, force: bool) -> list[Path]:
    """The library lays the files out for this platform, with settings that are not ours."""
    try:
        written = generate_examples(destination, slug=NAME, vendor=VENDOR, app=NAME, force=force)
        for path in written:
            path.write_bytes((_TEMPLATES / "examples" / _example_for(path.relative_to(destination))).read_bytes())
    except OSError as error:
        raise SitemapError(f"cannot write the examples: {error}. Choose another --destination.") from None
    return written


def _example_for(path: Path) -> str:
    by_name = {"your-hostname.toml": "host.toml", "10-override.toml": "drop-in.toml", ".env.example": "dotenv"}
    return by_name.get(path.name, "user.toml" if path.parts[0] in ("home", "AppData") else "app.toml")
