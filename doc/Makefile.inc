# The manual. Two pages are made from the code and kept in git; a test fails when they are stale.

EXTRA_DIST += README.md CHANGELOG.md $(srcdir)/doc/*.md doc/performance.svg doc/generate/api.awk \
	doc/generate/page

check_PROGRAMS += doc/generate/settings
doc_generate_settings_LDADD = libpexch.la

PHONY_TARGETS += docs
docs: doc/generate/settings$(EXEEXT)
	$(AM_V_GEN)$(AM_TESTS_ENVIRONMENT) for page in api settings; do \
	    $(srcdir)/doc/generate/page $$page >$$page.new && \
	    mv $$page.new $(srcdir)/doc/$$page.md || exit 1; \
	done
