"""From a user's table to a cohort, and from new patients to rows that a model can score."""

from workup.data.first import Patients, Profile, Reading, prepare, read_patients, stream_patients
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
