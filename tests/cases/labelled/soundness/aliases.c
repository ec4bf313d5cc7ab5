// kbprove: none
// Pragmas and attributes can give one object two names, or none an address.
#include <assert.h>
int real;
extern int by_pragma, by_attribute __attribute__((alias("real"))), renamed;
#pragma weak by_pragma = real
#pragma redefine_extname renamed real
static int by_reference __attribute__((weakref("real")));

void pragma(void) { real = 0; by_pragma = 1; assert(real == 0); } // expect: refuted
void attribute(void) { real = 0; by_attribute = 1; assert(real == 0); } // expect: refuted
void reference(void) { real = 0; by_reference = 1; assert(real == 0); } // expect: refuted
void external_name(void) { real = 0; renamed = 1; assert(real == 0); } // expect: refuted

int one(void) { return 1; }
int also_one(void);
#pragma weak also_one = one
void function(void) { assert(also_one() == 1); } // expect: proved

void optional(void), elsewhere(void);
#pragma weak optional
static void maybe(void) __attribute__((weakref("elsewhere")));
static int perhaps __attribute__((weakref("nowhere")));
void weak_function(void) { assert(optional != 0); } // never: proved
void weak_reference(void) { assert(maybe != 0); } // never: proved
void weak_object(void) { assert(&perhaps != 0); } // never: proved
