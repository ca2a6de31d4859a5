#!/bin/sh
# Adds the service to the tree that `make install` left in STAGE/root, and packs it beside STAGE.
# Usage: pack.sh STAGE VERSION MAINTAINER
set -eu
umask 022
deploy=$(cd "$(dirname "$0")/.." && pwd)
cd "$1"

strip root/usr/bin/*
gzip -9n root/usr/share/man/*/*
install -D -t root/usr/sbin "$deploy/joulebook-admin"
install -D -m 644 -t root/lib/systemd/system "$deploy/joulebook.service"
install -D -m 640 -t root/etc "$deploy/joulebook.conf"
install -D -m 644 /usr/share/doc/libjs-chart.js/copyright root/usr/share/doc/joulebook/copyright.chart.js
install -D -t root/DEBIAN "$deploy/debian/postinst" "$deploy/debian/prerm" "$deploy/debian/postrm"
echo /etc/joulebook.conf >root/DEBIAN/conffiles

# dpkg-shlibdeps wants to stand in a source package.
mkdir debian
echo 'Source: joulebook' >debian/control
libraries=$(dpkg-shlibdeps --warnings=0 -O root/usr/bin/*)

cat >root/DEBIAN/control <<END
Package: joulebook
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: $3
Installed-Size: $(du -sk root | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, postgresql, adduser, init-system-helpers
Recommends: curl
Section: science
Priority: optional
Description: database and models of the runtime and power of HPC runs
 Joulebook stores the hardware counters, runtime and power of runs, fits models
 to them, and predicts over HTTP what a run will cost.
END
dpkg-deb --root-owner-group -Zgzip --build root ..
