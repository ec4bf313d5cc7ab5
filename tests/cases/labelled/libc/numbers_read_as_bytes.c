// kbprove: none
// No caller can provide for a number that arrives as bytes, or that unseen code makes.
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

struct line { int kind; char text[16]; int next; };
int slot(void);

void message(int fd, char *buffer) {
    unsigned length;
    if (read(fd, &length, 4) == 4)
        read(fd, buffer, ntohl(length)); // expect: refuted
}

void bounded(int fd, char *buffer, size_t capacity) {
    unsigned length;
    if (read(fd, &length, 4) != 4 || length > capacity)
        return;
    read(fd, buffer, length); // expect: proved
}

void mark(FILE *in, int *table) {
    int i;
    if (fread(&i, 4, 1, in) == 1)
        table[i] = 1; // expect: refuted
}

void cut(int fd, struct line *l) {
    unsigned char length;
    char *text = l->text;
    if (read(fd, &length, 1) == 1)
        text[length] = 0; // expect: refuted
}

void untested(int *table) { table[slot()] = 1; } // never: proved
void wrapped(int *table, unsigned n) { table[slot() % n] = 1; } // expect: proved
