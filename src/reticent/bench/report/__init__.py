"""From run records to one HTML page, with CSV and JSON beside it. Start at `writing.py`."""
