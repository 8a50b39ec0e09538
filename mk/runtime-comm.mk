# librudacomm.

LIBRUDACOMM := $(BUILD)/lib/librudacomm.so
COMM_OBJECTS := $(call objects_of,$(wildcard runtime/comm/*.c))
SHARDED := runtime/comm/sharded

runtime: $(STDLIB_HEADERS)
stdlib: $(call library_files,rudacomm)

$(COMM_OBJECTS): private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include
$(BUILD)/obj/librudacomm.o $(LIBRUDACOMM).$(VERSION): $(COMM_OBJECTS) \
    $(BUILD)/obj/$(SHARDED)/sharded.o $(BUILD)/gen/$(SHARDED)/carry.o
$(BUILD)/obj/$(SHARDED)/sharded.o: private PART_FLAGS = $(RUNTIME_FLAGS) -Istdlib/include -iquote $(BUILD)/gen/$(SHARDED)
$(BUILD)/obj/$(SHARDED)/sharded.o: $(BUILD)/gen/$(SHARDED)/carry.h
$(LIBRUDACOMM).$(VERSION): | $(LIBRUDA) $(LIBRUDASTD)
$(LIBRUDACOMM).$(VERSION): private LIBS = -L$(BUILD)/lib -lrudastd -lruda -ldl -Wl,-rpath,'$$ORIGIN'
