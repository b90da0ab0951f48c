ROOT := ../..
BUILD ?= $(ROOT)/build/c
CLANG_FORMAT ?= $(ROOT)/.venv/bin/clang-format
CFLAGS ?= -O2
REQUIRED_FLAGS := -std=gnu11 -Wall -Wextra -Werror -pthread -Iinclude
SOURCES := $(wildcard src/*.c)
ALL_C_FILES = $(shell find $(ROOT)/bench-src $(ROOT)/tests -name '*.[ch]')

.PHONY: all lint format

all: $(BUILD)/fleetclock-bench

$(BUILD)/fleetclock-bench: $(SOURCES) $(wildcard include/*.h include/*/*.h)
	mkdir -p $(BUILD)
	$(CC) $(REQUIRED_FLAGS) $(CFLAGS) $(SOURCES) -lm -o $@

lint:
	@$(CLANG_FORMAT) --dry-run -Werror $(ALL_C_FILES)
	$(CC) $(REQUIRED_FLAGS) -fsyntax-only $(SOURCES) $(wildcard watch/*.c probe/*.c)
	./check-cycles

format:
	@$(CLANG_FORMAT) -i $(ALL_C_FILES)
