"""Remakes the coefficients in src/reticent/guard/secrets/fitted, from all the cases.

    python scripts/fit_secrets.py DATA english
    python scripts/fit_secrets.py DATA multilingual

DATA is the folder of PrivacyLens's files; see docs/benchmarks.md.
"""

import sys
from pathlib import Path

from reticent.bench.guard.validation import Validation
from reticent.guard.secrets.fitted import FOLDER

data, languages = sys.argv[1:]
Validation(Path(data), languages).fitter.fit().save(FOLDER / f"{languages}.safetensors")
