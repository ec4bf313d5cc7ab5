// kbprove: none
// A `char *` parameter may be the bytes of anything, which stay as they are until something is written.
#include <assert.h>
int shown;
void unseen(void);

void twice(const char *text)
{
    if (text[1] == 'a')
        assert(text[1] == 'a'); // expect: proved
}

void after_a_store(const char *text, int *number)
{
    if (text[1] == 'a') {
        *number = 0;
        assert(text[1] == 'a'); // never: proved
    }
}

void after_a_store_to_a_global(const char *text)
{
    if (text[1] == 'a') {
        shown = 0;
        assert(text[1] == 'a'); // never: proved
    }
}

void after_a_byte(const char *text, char *other)
{
    if (text[1] == 'a') {
        *other = 0;
        assert(text[1] == 'a'); // never: proved
    }
}

void after_a_call(const char *text)
{
    if (text[1] == 'a') {
        unseen();
        assert(text[1] == 'a'); // never: proved
    }
}

void in_a_loop(char *text, int turns)
{
    if (text[1] == 'a')
        for (int i = 0; i < turns; i++) {
            assert(text[1] == 'a'); // never: proved
            text[i] = 0;
        }
}

void of_a_device(const volatile char *port)
{
    if (port[1] == 'a')
        assert(port[1] == 'a'); // never: proved
}

struct frame { char to[6], from[6]; short kind; };
struct header { unsigned char length : 4, version : 4; };

void of_another_bit_field(const struct frame *frame)
{
    const struct header *header = (const struct header *)(frame + 1);
    if (header->version == 4)
        assert(header->length == 4); // never: proved
}
