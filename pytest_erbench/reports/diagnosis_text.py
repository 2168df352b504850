"""What a gate's lost cases share."""

from ..analysis.diagnosis import lost_in_common

__all__ = ["lost_in_common"]
