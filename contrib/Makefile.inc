dist_bashcompletion_DATA = contrib/completion/fastfs
dist_zshcompletion_DATA = contrib/completion/_fastfs
examplesdir = $(docdir)/examples
dist_examples_DATA = contrib/analyzers/jieba_tokens.py contrib/systemd/mnt-index.mount
EXTRA_DIST += contrib/debian contrib/quickstart

# Builds from the tarball, so that the package holds only what is distributed.
deb: dist
	rm -rf deb && mkdir deb && tar -C deb -xf $(distdir).tar.gz
	cd deb/$(distdir) && cp -r contrib/debian . && cp LICENSE debian/copyright && \
		env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign
	mv deb/fastfs_$(VERSION)_*.deb . && rm -rf deb

CLEANFILES += fastfs_*.deb
.PHONY: deb
