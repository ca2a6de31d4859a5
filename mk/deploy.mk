# `make install` copies the programs, manual pages and examples; `make deb` packs them with a service.
PREFIX ?= /usr/local
MAINTAINER ?= Joulebook maintainers <root@localhost>
DOC_DIR = $(DESTDIR)$(PREFIX)/share/doc/joulebook
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man

.PHONY: install uninstall deb
install: all
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/joulebookd $(BUILD)/joulebook
	install -D -m 644 -t "$(MAN_DIR)/man1" client/cli/joulebook.1
	install -D -m 644 -t "$(MAN_DIR)/man8" deploy/joulebookd.8
	install -D -m 644 -t "$(DOC_DIR)" $(wildcard README.md LICENSE)
	install -D -m 644 -t "$(DOC_DIR)/docs" $(wildcard docs/*.*)
	install -D -m 644 -t "$(DOC_DIR)/examples" $(wildcard examples/*.*) deploy/nginx.conf deploy/slurm-job.sh \
	    deploy/joulebook.service deploy/joulebook.conf

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/joulebookd" "$(DESTDIR)$(PREFIX)/bin/joulebook" "$(MAN_DIR)/man1/joulebook.1" \
	    "$(MAN_DIR)/man8/joulebookd.8"
	rm -rf "$(DOC_DIR)"

deb:
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) dpkg-dev
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s $(PARALLEL) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	@deploy/debian/pack.sh $(BUILD)/deb $(VERSION) '$(MAINTAINER)'
