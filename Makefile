PREFIX ?= /usr/local
# Packing pairs of words into vectors only slows the code that runs for each record.
CFLAGS ?= -O2 -g -flto=auto -fno-tree-slp-vectorize
# Not taken from the environment, where these names often mean something else.
BUILD = build/release
BIN = bin

# scripts/upgrade-librdkafka writes this file, to set the two variables below.
RDKAFKA_CHOICE = $(wildcard build/librdkafka.mk)
RDKAFKA_CFLAGS = $(shell pkg-config --cflags rdkafka)
RDKAFKA_LIBS = $(shell pkg-config --libs rdkafka)
include $(RDKAFKA_CHOICE)

LIBRARIES = libcjson libpcre2-8 gmp nettle libisal libzstd
DATABASES = libpq libmariadb sqlite3
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -D_GNU_SOURCE -Icommon $(shell pkg-config --cflags $(LIBRARIES) libxxhash) $(RDKAFKA_CFLAGS)
# --as-needed keeps librdkafka, and its start-up time, out of the tools that do not call it.
LINK := -pthread -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lunistring $(RDKAFKA_LIBS) -lm
# librdkafka allocates each message on one thread and frees it on another, which glibc does slowly.
ALLOCATOR = -Wl,--no-as-needed -lmimalloc
FLAGS = -std=c11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

TOOLS = $(patsubst src/%.c,$(BIN)/%,$(wildcard src/*.c))
HELPERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*.c scripts/*.c))
FUZZERS = $(patsubst %.c,%,$(filter-out %/harness.c,$(wildcard tests/fuzz/*.c)))
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard common/*/*.c common/*/*/*.c))
ARCHIVE = $(BUILD)/libclpipe.a
BASH_COMPLETIONS = $(TOOLS:$(BIN)/%=$(BUILD)/bash/%)
ZSH_COMPLETIONS = $(TOOLS:$(BIN)/%=$(BUILD)/zsh/_%)
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: all helpers sanitize fuzzers test check install uninstall deb clean print-flags
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS) $(BASH_COMPLETIONS) $(ZSH_COMPLETIONS)

helpers: $(HELPERS) $(BUILD)/tests/faults.so

sanitize:
	$(MAKE) BUILD=build/sanitize BIN=build/sanitize/bin CFLAGS='-O1 -g $(SANITIZERS)' ALLOCATOR= \
		all helpers

# Clang would report NULL + 0, which is how every loop finds the end of an empty array.
fuzzers:
	$(MAKE) CC=clang BUILD=build/fuzz \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link $(SANITIZERS) -fno-sanitize=pointer-overflow' \
		$(addprefix build/fuzz/,$(FUZZERS))

test: all helpers
	scripts/run-tests

check: all helpers
	scripts/run-tests --quick

install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(TOOLS)
	install -D -m 644 -t '$(SHARE)/man/man1' man/*.1
	install -D -m 644 -t '$(SHARE)/man/man7' man/*.7
	install -D -m 644 -t '$(SHARE)/bash-completion/completions' $(BASH_COMPLETIONS)
	install -D -m 644 -t '$(SHARE)/zsh/site-functions' $(ZSH_COMPLETIONS)

uninstall:
	rm -f $(TOOLS:$(BIN)/%='$(DESTDIR)$(PREFIX)/bin/%') \
		$(patsubst man/%,'$(SHARE)/man/man1/%',$(wildcard man/*.1)) \
		$(patsubst man/%,'$(SHARE)/man/man7/%',$(wildcard man/*.7)) \
		$(BASH_COMPLETIONS:$(BUILD)/bash/%='$(SHARE)/bash-completion/completions/%') \
		$(ZSH_COMPLETIONS:$(BUILD)/zsh/%='$(SHARE)/zsh/site-functions/%')

deb:
	$(if $(RDKAFKA_CHOICE),$(error a package needs the system's librdkafka: run make clean first))
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/clpipe PREFIX=/usr
	scripts/pack-deb $(BUILD)/deb build

clean:
	rm -rf bin build

print-flags:
	@echo $(FLAGS) $(DATABASE_FLAGS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(filter $(BUILD)/common/kafka/%,$(OBJECTS)) $(HELPERS:=.o): $(RDKAFKA_CHOICE)

# Only these see the databases' libraries, whose folders have headers with common names.
DATABASE_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(DATABASES)))
$(BUILD)/common/db/drivers/%.o: FLAGS += $(DATABASE_FLAGS)
$(BIN)/cl-read $(BIN)/cl-write: LINK := $(ALLOCATOR) $(LINK)
$(BIN)/cl-db: LINK += $(shell pkg-config --libs $(DATABASES))

# Quick append, since files in different folders may share a name.
$(ARCHIVE): $(OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BIN)/%: $(BUILD)/src/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK)

$(HELPERS): %: %.o $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LINK)

$(BUILD)/tests/scanner_check: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/scanner/*.c))

$(BUILD)/bash/%: $(BIN)/% scripts/completion.awk
	@mkdir -p $(@D)
	$< --help | awk -v shell=bash -f scripts/completion.awk >$@

$(BUILD)/zsh/_%: $(BIN)/% scripts/completion.awk
	@mkdir -p $(@D)
	$< --help | awk -v shell=zsh -f scripts/completion.awk >$@

$(addprefix $(BUILD)/,$(FUZZERS)): %: %.o $(BUILD)/tests/fuzz/harness.o $(ARCHIVE)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LINK)

# It is loaded into bash too, so it takes no sanitizer.
$(BUILD)/tests/faults.so: tests/preload/faults.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O1 -shared -fPIC -o $@ $<

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
