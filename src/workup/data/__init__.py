"""From a user's table to a cohort, and from new patients to rows that a model can score."""

from workup.data.patients import Patients, read_patients, stream_patients
from workup.data.profile import Profile
from workup.data.reading import Reading
from workup.data.training import prepare
from workup.data.writing import csv_bytes, write_table

__all__ = [
    "Patients",
    "Profile",
    "Reading",
    "csv_bytes",
    "prepare",
    "read_patients",
    "stream_patients",
    "write_table",
]
