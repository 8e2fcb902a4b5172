PREFIX ?= /usr/local
# Packing pairs of words into vectors only slows the code that runs for each record.
CFLAGS ?= -O2 -g -flto=auto -fno-tree-slp-vectorize
BUILD ?= build/release
BIN ?= bin

LIBRARIES = libcjson libpcre2-8 gmp nettle
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -D_GNU_SOURCE -Icommon $(shell pkg-config --cflags $(LIBRARIES) libxxhash rdkafka)
# --as-needed keeps librdkafka, and its start-up time, out of the tools that do not call it.
LINK := -pthread -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES) rdkafka) -lm
FLAGS = -std=c11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

TOOLS = $(patsubst src/%.c,$(BIN)/%,$(wildcard src/*.c))
HELPERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*.c scripts/*.c))
OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard common/*/*.c))
ARCHIVE = $(BUILD)/libclpipe.a

.PHONY: all helpers sanitize test install clean print-flags
.SECONDARY:

all: $(TOOLS)

helpers: $(HELPERS) $(BUILD)/tests/faults.so

sanitize:
	$(MAKE) BUILD=build/sanitize BIN=build/sanitize/bin CFLAGS='-O1 -g $(SANITIZERS)' all helpers

test: all helpers
	bats tests

install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(TOOLS)
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' man/*.1
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man7' man/*.7

clean:
	rm -rf bin build

print-flags:
	@echo $(FLAGS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Quick append, since files in different folders may share a name.
$(ARCHIVE): $(OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BIN)/%: $(BUILD)/src/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK)

$(HELPERS): %: %.o $(ARCHIVE)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK)

# It is loaded into bash too, so it takes no sanitizer.
$(BUILD)/tests/faults.so: tests/preload/faults.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O1 -shared -fPIC -o $@ $<

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
