// kbprove: none --memory-safety
// Objects die at a jump back over their declaration, and at the end of an `if`.
void back(int n) {
    int *p = 0;
    if (n < 1 || n > 9) return;
again:
    if (p) { *p = 1; return; } // expect: refuted
    int a[n];
    p = a;
    goto again;
}
void literal(void) {
    int *p;
    if ((p = &(int){1})) {}
    *p = 2; // expect: refuted
}
