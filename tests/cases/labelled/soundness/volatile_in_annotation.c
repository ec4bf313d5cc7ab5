// kbprove: none
// A volatile object may have changed before an annotation reads it.
volatile int status;
void f(void) {
    status = 1;
    //@ assert status == 1; // never: proved
}
