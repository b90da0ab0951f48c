BUILD ?= ../../build/java
JAVAC := javac --release 8 -Xlint:all,-options -Werror
SOURCES := $(shell find src -name '*.java')
TEST_SOURCES := $(shell find ../../tests -name '*.java')

.PHONY: all lint

all: $(BUILD)/fleetclock-bench.jar

$(BUILD)/fleetclock-bench.jar: $(SOURCES)
	rm -rf $(BUILD)/classes
	$(JAVAC) -d $(BUILD)/classes $(SOURCES)
	jar --create --file $@ --main-class fleetclock.Main -C $(BUILD)/classes .

lint:
	$(JAVAC) -d $(BUILD)/lint $(SOURCES) $(TEST_SOURCES)
	checkstyle -c checkstyle.xml . $(TEST_SOURCES)
