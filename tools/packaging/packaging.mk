# SPDX-License-Identifier: GPL-2.0
# What "make install" adds to the programs, and the packages, which go into build/packages.
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DKMSDIR ?= /usr/src/hfk-$(RELEASE)
PACKAGES := build/packages
TARBALL := $(PACKAGES)/hfk-$(RELEASE).tar.gz
SOURCES := Kbuild LICENSE LICENSE.LIB Makefile README.md Documentation include kmod lib tests tools
# So that two builds of one commit agree.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Kbuild)

# $(call fill,TEMPLATE,FILE)
define fill
	mkdir -p "$$(dirname '$(2)')"
	sed -e '/^# SPDX/d; s|@RELEASE@|$(RELEASE)|; s|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' \
		-e "s|@DATE@|$$(LC_ALL=C date -uR -d @$(SOURCE_DATE_EPOCH))|" \
		-e "s|@DAY@|$$(LC_ALL=C date -u -d @$(SOURCE_DATE_EPOCH) '+%a %b %d %Y')|" \
		tools/packaging/$(1) >'$(2)'
	chmod 644 '$(2)'
endef

.PHONY: install-support install-dkms dist deb rpm

install-tools: install-support

install-support: tools
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/share/man/man3' Documentation/libhfk.3
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/share/man/man4' Documentation/hfkmod.4
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/share/hfk' tools/dashboards/*
	install -Dm644 tools/packaging/completion.bash \
		'$(DESTDIR)$(PREFIX)/share/bash-completion/completions/hfkread'
	install -Dm644 tools/packaging/hfk.rules '$(DESTDIR)$(UDEVDIR)/60-hfk.rules'
	install -Dm644 tools/packaging/hfk.preset '$(DESTDIR)$(UNITDIR)-preset/90-hfk.preset'
	$(call fill,hfk.pc.in,$(DESTDIR)$(LIBDIR)/pkgconfig/hfk.pc)
	$(call fill,hfk-monitor.service.in,$(DESTDIR)$(UNITDIR)/hfk-monitor.service)

install-dkms:
	find Kbuild include/shared include/uapi kmod -type f -exec install -Dm644 {} '$(DESTDIR)$(DKMSDIR)/{}' ';'
	$(call fill,dkms.conf.in,$(DESTDIR)$(DKMSDIR)/dkms.conf)

# With the spec inside, for rpmbuild -tb.
dist:
	$(call fill,hfk.spec.in,$(PACKAGES)/hfk.spec)
	tar -czhf $(TARBALL) --sort=name --owner=0 --group=0 --mode=u+rw,go=rX --exclude=__pycache__ \
		--mtime=@$(SOURCE_DATE_EPOCH) --transform='s|^|hfk-$(RELEASE)/|' \
		$(SOURCES) -C $(PACKAGES) hfk.spec

# Each builds in a copy, with the distribution's own flags.
OWN_MAKE := env -u MAKEFLAGS -u MAKELEVEL
DEB_TREE := $(PACKAGES)/hfk-$(RELEASE)

deb: dist
	command -v dh >/dev/null || { echo 'make deb needs: apt install debhelper dh-dkms' >&2; exit 1; }
	rm -rf $(DEB_TREE)
	tar -xf $(TARBALL) -C $(PACKAGES)
	cp -r $(DEB_TREE)/tools/packaging/debian $(DEB_TREE)
	$(call fill,changelog.in,$(DEB_TREE)/debian/changelog)
	cd $(DEB_TREE) && $(OWN_MAKE) dpkg-buildpackage --no-sign
	rm -rf $(DEB_TREE)
	ls $(PACKAGES)/*_$(RELEASE)_*.deb

# Where rpm does not manage the machine, it cannot tell what is installed.
rpm: dist
	command -v rpmbuild >/dev/null || { echo 'make rpm needs rpmbuild' >&2; exit 1; }
	$(OWN_MAKE) rpmbuild -ta --define '_topdir $(abspath $(PACKAGES))/rpm' \
		$$(test -f /etc/debian_version && echo --nodeps) $(TARBALL)
	mv $(PACKAGES)/rpm/RPMS/*/*.rpm $(PACKAGES)/rpm/SRPMS/*.rpm $(PACKAGES)
	rm -rf $(PACKAGES)/rpm
	ls $(PACKAGES)/*-$(RELEASE)-*.rpm
