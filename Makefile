PYTHON ?= python3
BIN := .venv/bin
# Compiling every installed module takes minutes; Python compiles the few that are imported.
INSTALL := $(BIN)/pip install --quiet --no-compile
# The tests start many processes, and each would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint calibration secrets

demo: .venv/demo
	@$(BIN)/python examples/demo.py

# One thread for each worker: torch would otherwise give each of them every core.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Remakes the calibration that ships for the default model. The name holds the digest of its weights.
calibration: .venv/ready
	$(BIN)/reticent calibrate --out src/reticent/steering/calibrations/learned-fffd2350cc00668e.safetensors

# Refits the check's detectors of secrets. DATA is the folder of PrivacyLens's files.
secrets: .venv/ready
	$(BIN)/python scripts/fit_secrets.py "$(DATA)" english
	$(BIN)/python scripts/fit_secrets.py "$(DATA)" multilingual

.venv/demo: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -c requirements-dev.txt -e '.[local]'
	touch $@

.venv/ready: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -r requirements-dev.txt -e '.[bench,postgres,ray,study]'
	if command -v npm >/dev/null; then npm install --silent --no-save --prefix .venv axe-core@4.14.1; fi
	touch $@
