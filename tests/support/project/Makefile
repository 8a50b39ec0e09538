RUDAC := $(shell pkg-config --variable=rudac ruda)

out/app: app.c out/scale.o
	$(CC) -Iout $^ $(shell pkg-config --cflags --libs rudastd) -o $@

out/%.o out/%.h: %.rk
	$(RUDAC) -MD $< -o out/$*.o

-include out/*.d
