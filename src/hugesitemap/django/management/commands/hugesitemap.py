"""`manage.py hugesitemap`."""

from __future__ import annotations

import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from ....adapters.cli.exits import status_of
from ....adapters.cli.summary import exit_status, print_summary
from ....adapters.cli.terminal import describe, printable
from ....domain.errors import SitemapError
from ... import generate


class Command(BaseCommand):
    help = "Publish the sitemap that the HUGESITEMAP setting describes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="Show what would change, and write nothing.")
        parser.add_argument("--allow-shrink", action="store_true", help="Publish even if many URLs are gone.")
        parser.add_argument("--no-notify", action="store_true", help="Leave notifications queued for the next run.")

    def handle(self, *args: Any, dry_run: bool, allow_shrink: bool, no_notify: bool, **options: Any) -> None:
        try:
            result = generate(dry_run=dry_run, allow_shrink=allow_shrink, notify=not no_notify)
        except SitemapError as error:
            raise CommandError(printable(describe(error)), returncode=status_of(error)) from error
        with redirect_stdout(options.get("stdout") or sys.stdout), redirect_stderr(options.get("stderr") or sys.stderr):
            print_summary(settings.HUGESITEMAP.get("name", "django"), result, quiet=options["verbosity"] == 0)
        if status := exit_status(result):
            raise CommandError("the sitemap is published, but a notification failed.", returncode=status)
