# The compiler's own speed. It needs no GPU.

.PHONY: bench-compiler
bench-compiler: compiler
	$(PYTHON) bench/compiler.py $(RUDAC)
