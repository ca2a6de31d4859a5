# `make test-web` drives the web page in headless Chromium; `make lint-web` runs ESLint on it.
WEB_TEST_PACKAGES := chromium chromium-driver python3-selenium

.PHONY: test-web lint-web
test-web: setup-test
	@$(INSTALL_PACKAGES) $(WEB_TEST_PACKAGES)
	@$(MAKE) -s $(PARALLEL) all
	JOULEBOOK_BUILD=$(BUILD) PYTHONPATH=tests:tests/api $(PYTHON) -m pytest -q tests/web

# A Node that is not Debian's does not look where Debian keeps ESLint's modules.
lint-web:
	@$(INSTALL_PACKAGES) eslint node-js-yaml
	NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix client/web
