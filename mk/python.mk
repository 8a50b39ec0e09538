# The Python package, in $(BUILD)/lib/python. It is left out where Python 3.11 or later, or its header, is missing.

PYTHON ?= python3
PYTHON_INCLUDE := $(shell for python in $(PYTHON) /usr/bin/python3; do $$python -c 'import os, sys, sysconfig; \
    folder = sysconfig.get_path("include"); os.stat(folder + "/Python.h"); assert sys.version_info >= (3, 11); print(folder)' \
    2>/dev/null && break; done)
PYTHON_CORE := $(BUILD)/lib/python/ruda/_core.abi3.so
PYTHON_MODULES := $(patsubst %,$(BUILD)/lib/%,$(wildcard python/ruda/*.py python/ruda/*.pyi python/ruda/py.typed))
PYTHON_PACKAGE := $(if $(PYTHON_INCLUDE),$(PYTHON_CORE) $(PYTHON_MODULES))

.PHONY: python
all: $(PYTHON_PACKAGE)
python: compiler stdlib $(PYTHON_PACKAGE)
	$(if $(PYTHON_PACKAGE),,$(error the package needs Python 3.11 or later with its headers: Debian's python3-dev))

$(BUILD)/obj/python/%.o: private PART_FLAGS = $(RUNTIME_FLAGS) -isystem $(PYTHON_INCLUDE) -DRUDA_SOVERSION='"$(SOVERSION)"'

# It finds libruda from a prefix, and from a wheel.
$(PYTHON_CORE): $(call objects_of,$(wildcard python/core/*.c)) | $(LIBRUDA)
	$(call step,LINK)
	$(Q)$(LINK) -shared $^ -L$(BUILD)/lib -lruda -lm -Wl,-rpath,'$$ORIGIN/prefix/lib:$$ORIGIN/../..'

$(PYTHON_MODULES): $(BUILD)/lib/%: %
	$(COPY)

.PHONY: bench-python
bench-python: python
	PYTHONPATH=$(BUILD)/lib/python $(PYTHON) -B bench/python_calls.py
