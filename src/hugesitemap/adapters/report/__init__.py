"""One self-contained HTML page about a run, a validation or an audit."""

from ...domain.validation.statistics import SiteStatistics
from .page import write_audit_report, write_run_report, write_validation_report

__all__ = ["SiteStatistics", "write_audit_report", "write_run_report", "write_validation_report"]
