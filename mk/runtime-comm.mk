# librudacomm.

LIBRUDACOMM := $(BUILD)/lib/librudacomm.so
COMM_OBJECTS := $(call objects_of,$(wildcard runtime/comm/*.c))
SHARDED := runtime/comm/sharded
SHARDED_OBJECTS := $(call objects_of,$(wildcard $(SHARDED)/*.c))

runtime: $(STDLIB_HEADERS)
stdlib: $(call library_files,rudacomm)

$(COMM_OBJECTS): private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include
$(BUILD)/obj/librudacomm.o $(LIBRUDACOMM).$(VERSION): $(COMM_OBJECTS) $(SHARDED_OBJECTS) $(BUILD)/gen/$(SHARDED)/carry.o
$(SHARDED_OBJECTS): private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include -iquote $(BUILD)/gen/$(SHARDED)
$(SHARDED_OBJECTS): $(BUILD)/gen/$(SHARDED)/carry.h
$(LIBRUDACOMM).$(VERSION): | $(LIBRUDA) $(LIBRUDASTD)
$(LIBRUDACOMM).$(VERSION): private LIBS = -L$(BUILD)/lib -lrudastd -lruda -ldl -Wl,-rpath,'$$ORIGIN'
