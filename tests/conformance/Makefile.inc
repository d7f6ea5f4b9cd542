# What needs real tantivy. Give ORACLE and ORACLE_QUICKWIT as absolute paths to use programs built earlier.
CARGO = cargo
ORACLE_DIR = $(abs_top_builddir)/oracle
ORACLE_PROJECT = --locked --manifest-path $(srcdir)/tests/oracle/Cargo.toml --target-dir $(ORACLE_DIR)

# Both variants have one name in cargo's folder.
oracles:
	$(CARGO) build $(ORACLE_PROJECT)
	$(INSTALL) -C $(ORACLE_DIR)/debug/oracle $(ORACLE_DIR)/oracle
	$(CARGO) build $(ORACLE_PROJECT) --features quickwit
	$(INSTALL) -C $(ORACLE_DIR)/debug/oracle $(ORACLE_DIR)/oracle-quickwit

conformance:
	[ -n "$$ORACLE" ] && [ -n "$$ORACLE_QUICKWIT" ] || $(MAKE) $(AM_MAKEFLAGS) oracles
	ORACLE="$${ORACLE:-$(ORACLE_DIR)/oracle}" WHEELS="$${WHEELS:-$(ORACLE_DIR)/wheels}" \
		ORACLE_QUICKWIT="$${ORACLE_QUICKWIT:-$(ORACLE_DIR)/oracle-quickwit}" \
		$(MAKE) $(AM_MAKEFLAGS) check TESTS="$$(cd $(srcdir) && echo tests/conformance/test_*.py)"

distclean-local:
	rm -rf oracle

EXTRA_DIST += tests/oracle/src tests/oracle/Cargo.lock tests/oracle/Cargo.toml tests/oracle/rustfmt.toml
EXTRA_DIST += tests/conformance/tantivy4java
.PHONY: conformance oracles
