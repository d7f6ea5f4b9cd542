# Every finding is an error. ruff comes from PyPI and cargo from rustup; the rest from Debian.
C_FILES = $$(find $(srcdir)/include $(srcdir)/src $(srcdir)/tests $(srcdir)/bench -name '*.[ch]' -not -path '*/target/*')

lint: lint-layers lint-format lint-tidy lint-shell lint-python lint-rust

lint-layers:
	$(PYTHON) -B $(srcdir)/tests/layers.py

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

# At its default of 225000 steps a function, the analyzer alone takes many minutes.
lint-tidy: config.h
	printf '%s\n' $(C_FILES) | grep '\.c$$' | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- \
		-std=c11 -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=15000 \
		$(DEFS) $(DEFAULT_INCLUDES) $(fastfs_CPPFLAGS) $(CPPFLAGS)

lint-shell:
	cd $(srcdir) && shellcheck contrib/quickstart contrib/completion/fastfs tests/install/* .ci/*

lint-python:
	cd $(srcdir) && ruff check --no-cache tests bench contrib && ruff format --no-cache --diff tests bench contrib

lint-rust:
	$(CARGO) fmt --check --manifest-path $(srcdir)/tests/oracle/Cargo.toml
	$(CARGO) clippy $(ORACLE_PROJECT) --all-features -- -D warnings

EXTRA_DIST += .ci .clang-format .clang-tidy ruff.toml tests/layers.py
.PHONY: lint lint-layers lint-format lint-tidy lint-shell lint-python lint-rust
