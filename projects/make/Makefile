.DELETE_ON_ERROR:

OBJECTS := obj/alpha/alpha.o obj/beta/main.o

# Each target gets its name only when it is whole, so even `kill -9` leaves no half of one.
out/beta: obj/beta/main.o out/libalpha.a
	$(CC) -o obj/beta.new $^
	mv obj/beta.new $@

out/libalpha.a: obj/alpha/alpha.o
	mkdir -p $(@D)
	rm -f obj/libalpha.new
	$(AR) rcs obj/libalpha.new $^
	mv obj/libalpha.new $@

# The rule names its targets. Make would pass over a plain pattern rule once the source is gone.
$(OBJECTS): obj/%.o: %.c alpha/alpha.h
	mkdir -p $(@D)
	$(CC) -Ialpha -c -o $@.new $<
	mv $@.new $@
