"""One self-contained HTML page about a run or a validation."""

from ...domain.validation.statistics import SiteStatistics
from .page import write_run_report, write_validation_report

__all__ = ["SiteStatistics", "write_run_report", "write_validation_report"]
