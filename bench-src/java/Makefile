BUILD ?= ../../build/java
JAVAC := javac --release 8 -Xlint:all,-options -Werror
CFLAGS := -O2 -Wall -Wextra -Werror
SOURCES := $(shell find src -name '*.java')
TEST_SOURCES := $(shell find ../../tests ../demo -name '*.java')
C_SOURCES := native/clocks.c ../hyperfine/calls.c

.PHONY: all jmh lint

all: $(BUILD)/fleetclock-bench.jar $(BUILD)/libfleetclock-jni-$(shell uname -m).so

$(BUILD)/fleetclock-bench.jar: $(SOURCES)
	rm -rf $(BUILD)/classes
	@$(JAVAC) -d $(BUILD)/classes $(SOURCES)
	jar --create --file $@ --main-class fleetclock.Main -C $(BUILD)/classes .

$(BUILD)/%.so: native/clocks.c
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@

jmh:
	mvn --batch-mode --quiet --file jmh '-Doutput=$(abspath $(BUILD))/jmh' package

lint:
	@$(JAVAC) -d $(BUILD)/lint $(SOURCES) $(TEST_SOURCES)
	checkstyle -c checkstyle.xml . $(TEST_SOURCES)
	$(CC) $(CFLAGS) -fsyntax-only $(C_SOURCES)
