"""Run a site: several cameras on one gallery, their sightings, and reviewing them."""

from gaitcore.site.cameras import CameraHealth, CameraSettings, Watcher
from gaitcore.site.sightings import AuditEntry, Sighting, Sightings
from gaitcore.site.site import Site
from gaitcore.site.unknowns import WalkGroups

__all__ = [
    "AuditEntry", "CameraHealth", "CameraSettings", "Sighting", "Sightings", "Site", "WalkGroups", "Watcher",
]  # fmt: skip
