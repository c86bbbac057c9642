READY := .venv/.ready

.PHONY: setup demo test check check-install benchmarks

setup: $(READY)

$(READY): pyproject.toml scripts/setup.sh
	bash scripts/setup.sh
	touch $@

demo: $(READY)
	.venv/bin/roadcast run glare

test: $(READY)
	bash scripts/install-services.sh
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

check: $(READY)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

check-install: $(READY)
	.venv/bin/python scripts/check_install.py

benchmarks: $(READY)
	bash benchmarks/all.sh
