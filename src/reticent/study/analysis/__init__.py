"""From a sheet of many participants to the study's statistics and a report. Start at `core.py`."""
