// kbprove: none --memory-safety
// A cast to a pointer to an array makes no more elements valid.
/*@ requires \valid(q); */
void f(int *q, long i) {
    int (*row)[100] = (void *)q;
    if (i >= 0 && i < 100)
        (*row)[i] = 0; // never: proved
}
