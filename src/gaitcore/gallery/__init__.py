"""Enrolled people: their file, the search, and the choice between a name and "unknown"."""

from gaitcore.gallery.backups import restore
from gaitcore.gallery.gallery import Gallery
from gaitcore.gallery.results import Candidate, Enrolled, Enrolment, LeftOut, Match, Matching

__all__ = ["Candidate", "Enrolled", "Enrolment", "Gallery", "LeftOut", "Match", "Matching", "restore"]
